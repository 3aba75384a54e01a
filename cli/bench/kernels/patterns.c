#include "cli/bench/kernels/patterns.h"

#include "common/base/text.h"

static const struct isa_patterns *const isas[ISA_COUNT] = {
    [ISA_X86] = &x86_scalar,      [ISA_X86_SSE] = &x86_sse,       [ISA_X86_AVX] = &x86_avx,
    [ISA_X86_AVX2] = &x86_avx2,   [ISA_X86_AVX512] = &x86_avx512, [ISA_ARM] = &arm_scalar,
    [ISA_ARM_NEON] = &arm_neon,   [ISA_ARM_SVE] = &arm_sve,       [ISA_RISCV] = &riscv_scalar,
    [ISA_RISCV_RVV] = &riscv_rvv,
};

const struct isa_patterns *patterns_of(enum isa isa)
{
    return isas[isa];
}

const struct family_patterns *family_of_machine(const char *machine)
{
    for (size_t isa = 0; isa < ISA_COUNT; isa++) {
        for (size_t i = 0; isas[isa] && isas[isa]->family->machines[i]; i++) {
            if (text_starts_with(machine, isas[isa]->family->machines[i]))
                return isas[isa]->family;
        }
    }
    return NULL;
}
