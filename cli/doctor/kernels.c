#include "cli/doctor/kernels.h"

#include <sys/auxv.h>

#include "common/base/library.h"
#include "common/counters/pmu.h"

/* Room for three of SVE's longest vectors. */
__attribute__((unused)) static _Alignas(64) char zeros[3 * 256];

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
#define FUSED_STEP(load, form, r)                                                                  \
    load " (%1), %%" r "0\nvfmadd132" form " 64(%1), %%" r "1, %%" r "0\nvmovaps %%" r "0, "       \
         "128(%1)"

KERNEL(run_scalar_f32, SSE_STEP("movss", "ss"), "")
KERNEL(run_scalar_f64, SSE_STEP("movsd", "sd"), "")
KERNEL(run_sse_f32, SSE_STEP("movaps", "ps"), "")
KERNEL(run_sse_f64, SSE_STEP("movapd", "pd"), "")
KERNEL(run_avx2_f32, FUSED_STEP("vmovaps", "ps", "ymm"), "vzeroupper")
KERNEL(run_avx2_f64, FUSED_STEP("vmovapd", "pd", "ymm"), "vzeroupper")
KERNEL(run_avx512_f32, FUSED_STEP("vmovaps", "ps", "zmm"), "vzeroupper")
KERNEL(run_avx512_f64, FUSED_STEP("vmovapd", "pd", "zmm"), "vzeroupper")
KERNEL(run_broadcast, FUSED_STEP("vbroadcastsd", "pd", "ymm"), "vzeroupper")
KERNEL(run_prefetch, "prefetcht0 192(%1)\n" FUSED_STEP("vmovapd", "pd", "ymm"), "vzeroupper")

static bool has_fma(void)
{
    return __builtin_cpu_supports("fma");
}

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512f");
}

const struct known_kernel known_kernels[] = {
    { "scalar f32", ISA_X86, TYPE_F32, ACCESS_PLAIN, NULL, run_scalar_f32 },
    { "scalar f64", ISA_X86, TYPE_F64, ACCESS_PLAIN, NULL, run_scalar_f64 },
    { "SSE f32", ISA_X86_SSE, TYPE_F32, ACCESS_PLAIN, NULL, run_sse_f32 },
    { "SSE f64", ISA_X86_SSE, TYPE_F64, ACCESS_PLAIN, NULL, run_sse_f64 },
    { "AVX2 FMA f32", ISA_X86_AVX2, TYPE_F32, ACCESS_PLAIN, has_fma, run_avx2_f32 },
    { "AVX2 FMA f64", ISA_X86_AVX2, TYPE_F64, ACCESS_PLAIN, has_fma, run_avx2_f64 },
    { "AVX-512 FMA f32", ISA_X86_AVX512, TYPE_F32, ACCESS_PLAIN, has_avx512, run_avx512_f32 },
    { "AVX-512 FMA f64", ISA_X86_AVX512, TYPE_F64, ACCESS_PLAIN, has_avx512, run_avx512_f64 },
    { "AVX2 broadcast f64", ISA_X86_AVX2, TYPE_F64, ACCESS_BROADCAST, has_fma, run_broadcast },
    { "AVX2 prefetch f64", ISA_X86_AVX2, TYPE_F64, ACCESS_PREFETCH, has_fma, run_prefetch },
    { 0 },
};
#elif defined(__aarch64__)
#define KERNEL(name, start, step)                                                                  \
    static void name(uint64_t steps)                                                               \
    {                                                                                              \
        __asm__ volatile(start "\n1:" step "\nsubs %0, %0, #1\nb.ne 1b"                            \
                         : "+r"(steps)                                                             \
                         : "r"(zeros)                                                              \
                         : "v0", "v1", "cc", "memory");                                            \
    }
#define STEP(r, arithmetic)                                                                        \
    "ldr " r "0, [%1]\nldr " r "1, [%1, #64]\n" arithmetic "\nstr " r "0, [%1, #128]"
#define NEON_FMA(lanes) "fmla v0." lanes ", v1." lanes ", v1." lanes
/* The compiler uses no predicate register, as it does not build for SVE. */
#define SVE_START ".arch_extension sve\nptrue p0.b"
#define SVE_STEP(lane)                                                                             \
    "ldr z0, [%1]\nldr z1, [%1, #1, mul vl]\nfmla z0." lane ", p0/m, z1." lane ", z1." lane        \
    "\nstr z0, [%1, #2, mul vl]"

KERNEL(run_scalar_f32, "", STEP("s", "fmul s0, s0, s1\nfadd s0, s0, s1"))
KERNEL(run_scalar_f64, "", STEP("d", "fmul d0, d0, d1\nfadd d0, d0, d1"))
KERNEL(run_neon_f32, "", STEP("q", NEON_FMA("4s")))
KERNEL(run_neon_f64, "", STEP("q", NEON_FMA("2d")))
KERNEL(run_sve_f32, SVE_START, SVE_STEP("s"))
KERNEL(run_sve_f64, SVE_START, SVE_STEP("d"))
KERNEL(run_broadcast, "",
       "ld1r {v0.2d}, [%1]\nldr q1, [%1, #64]\n" NEON_FMA("2d") "\nstr q0, [%1, #128]")
KERNEL(run_prefetch, "", "prfm pldl1keep, [%1, #192]\n" STEP("q", NEON_FMA("2d")))
KERNEL(run_pair, "", "ldp q0, q1, [%1]\n" NEON_FMA("2d") "\nstr q0, [%1, #128]")

static bool has_sve(void)
{
    return getauxval(AT_HWCAP) & HWCAP_SVE;
}

const struct known_kernel known_kernels[] = {
    { "scalar f32", ISA_ARM, TYPE_F32, ACCESS_PLAIN, NULL, run_scalar_f32 },
    { "scalar f64", ISA_ARM, TYPE_F64, ACCESS_PLAIN, NULL, run_scalar_f64 },
    { "NEON FMA f32", ISA_ARM_NEON, TYPE_F32, ACCESS_PLAIN, NULL, run_neon_f32 },
    { "NEON FMA f64", ISA_ARM_NEON, TYPE_F64, ACCESS_PLAIN, NULL, run_neon_f64 },
    { "SVE FMA f32", ISA_ARM_SVE, TYPE_F32, ACCESS_PLAIN, has_sve, run_sve_f32 },
    { "SVE FMA f64", ISA_ARM_SVE, TYPE_F64, ACCESS_PLAIN, has_sve, run_sve_f64 },
    { "NEON broadcast f64", ISA_ARM_NEON, TYPE_F64, ACCESS_BROADCAST, NULL, run_broadcast },
    { "NEON prefetch f64", ISA_ARM_NEON, TYPE_F64, ACCESS_PREFETCH, NULL, run_prefetch },
    { "NEON LDP f64", ISA_ARM_NEON, TYPE_F64, ACCESS_PAIR, NULL, run_pair },
    { 0 },
};
#else
const struct known_kernel known_kernels[] = { { 0 } };
#endif

static unsigned operand_bytes(const struct known_kernel *kernel)
{
    int bytes = isa_vector_bytes(kernel->isa);

    if (bytes == WIDTH_OF_ELEMENT)
        return data_type_bytes(kernel->type);
    return bytes == WIDTH_SET_BY_CPU ? sve_vector_bits() / 8 : (unsigned)bytes;
}

double known_kernel_flops(const struct known_kernel *kernel, uint64_t steps)
{
    return 2.0 * operand_bytes(kernel) / data_type_bytes(kernel->type) * (double)steps;
}

double known_kernel_bytes(const struct known_kernel *kernel, uint64_t steps)
{
    unsigned first_load =
        kernel->access == ACCESS_BROADCAST ? data_type_bytes(kernel->type) : operand_bytes(kernel);

    return (first_load + 2.0 * operand_bytes(kernel)) * (double)steps;
}

/* With carm.h, carm itself would count as an annotated program wherever it is profiled. */
void known_kernel_measure(const struct known_kernel *kernel, uint64_t steps)
{
    void (*begin)(const char *) = library_symbol(RTLD_DEFAULT, "carm_region_begin");
    void (*end)(const char *) = library_symbol(RTLD_DEFAULT, "carm_region_end");

    if (begin)
        begin(kernel->name);
    kernel->run(steps);
    if (end)
        end(kernel->name);
}
