#include "common/measurement/isa.h"

#include <string.h>

const char *const isa_names[] = {
    "x86",      "x86_sse", "x86_avx", "x86_avx2",  "x86_avx512",      "arm",
    "arm_neon", "arm_sve", "riscv",   "riscv_rvv", "riscv_rvv_0_7_1", NULL,
};

const char *const isa_titles[ISA_COUNT] = {
    "scalar", "SSE", "AVX",    "AVX2", "AVX-512",   "scalar",
    "NEON",   "SVE", "scalar", "RVV",  "RVV 0.7.1",
};

const char *const data_type_names[] = { "f32", "f64", "bf16", "i8", "i16", "i32", "i64", NULL };

int isa_vector_bytes(enum isa isa)
{
    static const int bytes[ISA_COUNT] = {
        [ISA_X86_SSE] = 16,
        [ISA_X86_AVX] = 32,
        [ISA_X86_AVX2] = 32,
        [ISA_X86_AVX512] = 64,
        [ISA_ARM_NEON] = 16,
        [ISA_ARM_SVE] = WIDTH_SET_BY_CPU,
        [ISA_RISCV_RVV] = WIDTH_SET_BY_CPU,
        [ISA_RISCV_RVV_0_7_1] = WIDTH_SET_BY_CPU,
    };

    return bytes[isa];
}

unsigned data_type_bytes(enum data_type type)
{
    static const unsigned bytes[TYPE_COUNT] = { 4, 8, 2, 1, 2, 4, 8 };

    return bytes[type];
}

int cli_parse_isa_member(const struct cli_option *option, const char *value, void *field)
{
    return cli_parse_member(option, strcmp(value, "x86_scalar") == 0 ? "x86" : value, field);
}
