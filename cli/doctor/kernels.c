#include "cli/doctor/kernels.h"

#include "common/base/library.h"

__attribute__((unused)) static _Alignas(64) char zeros[3 * 64];

#if defined(__x86_64__)
#define KERNEL(name, step, ending)                                                                 \
    static void name(uint64_t steps)                                                               \
    {                                                                                              \
        __asm__ volatile("xorps %%xmm1, %%xmm1\n1:" step "\ndec %0\njnz 1b\n" ending               \
                         : "+r"(steps)                                                             \
                         : "r"(zeros)                                                              \
                         : "xmm0", "xmm1", "cc", "memory");                                        \
    }
#define SSE_STEP(move, form)                                                                       \
    move " (%1), %%xmm0\nmul" form " 64(%1), %%xmm0\nadd" form " %%xmm1, %%xmm0\n" move            \
         " %%xmm0, 128(%1)"
#define FUSED_STEP(r)                                                                              \
    "vmovapd (%1), %%" r "0\nvfmadd132pd 64(%1), %%" r "1, %%" r "0\nvmovapd %%" r "0, 128(%1)"

KERNEL(run_scalar, SSE_STEP("movsd", "sd"), "")
KERNEL(run_sse, SSE_STEP("movaps", "ps"), "")
KERNEL(run_avx2, FUSED_STEP("ymm"), "vzeroupper")
KERNEL(run_avx512, FUSED_STEP("zmm"), "vzeroupper")

static bool has_fma(void)
{
    return __builtin_cpu_supports("fma");
}

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512f");
}

const struct known_kernel known_kernels[] = {
    { "scalar f64", ISA_X86, TYPE_F64, 8, NULL, run_scalar },
    { "SSE f32", ISA_X86_SSE, TYPE_F32, 16, NULL, run_sse },
    { "AVX2 FMA f64", ISA_X86_AVX2, TYPE_F64, 32, has_fma, run_avx2 },
    { "AVX-512 FMA f64", ISA_X86_AVX512, TYPE_F64, 64, has_avx512, run_avx512 },
    { 0 },
};
#elif defined(__aarch64__)
#define KERNEL(name, r, arithmetic)                                                                \
    static void name(uint64_t steps)                                                               \
    {                                                                                              \
        __asm__ volatile("1: ldr " r "0, [%1]\nldr " r "1, [%1, #64]\n" arithmetic "\nstr " r      \
                         "0, [%1, #128]\nsubs %0, %0, #1\nb.ne 1b"                                 \
                         : "+r"(steps)                                                             \
                         : "r"(zeros)                                                              \
                         : "v0", "v1", "cc", "memory");                                            \
    }

KERNEL(run_scalar, "d", "fmul d0, d0, d1\nfadd d0, d0, d1")
KERNEL(run_neon, "q", "fmla v0.4s, v1.4s, v1.4s")

const struct known_kernel known_kernels[] = {
    { "scalar f64", ISA_ARM, TYPE_F64, 8, NULL, run_scalar },
    { "NEON FMA f32", ISA_ARM_NEON, TYPE_F32, 16, NULL, run_neon },
    { 0 },
};
#else
const struct known_kernel known_kernels[] = { { 0 } };
#endif

/* With carm.h, carm itself would count as an annotated program wherever it is profiled. */
void known_kernel_measure(const struct known_kernel *kernel, uint64_t steps)
{
    void (*begin)(const char *) = library_symbol(RTLD_DEFAULT, "carm_region_begin");
    void (*end)(const char *) = library_symbol(RTLD_DEFAULT, "carm_region_end");

    if (!begin || !end)
        return;
    begin(kernel->name);
    kernel->run(steps);
    end(kernel->name);
}
