#include "common/store/legacy_names.h"

#include "common/base/array.h"
#include "common/files/jsonl.h"
#include "common/measurement/isa.h"

static const struct {
    const char *legacy, *current;
} names[] = {
    { "scalar", "x86" },
    { "sse", "x86_sse" },
    { "avx", "x86_avx" },
    { "avx2", "x86_avx2" },
    { "avx512", "x86_avx512" },
    { "armscalar", "arm" },
    { "neon", "arm_neon" },
    { "sve", "arm_sve" },
    { "riscvscalar", "riscv" },
    { "rvv1.0", "riscv_rvv" },
    { "rvv0.7", "riscv_rvv_0_7_1" },
    { "sp", "f32" },
    { "dp", "f64" },
};

const char *name_from_legacy(const char *name)
{
    /* A vector length may follow, as in rvv1.0_vl8_lmul1. */
    const char *suffix = strstr(name, "_vl");
    size_t length = suffix ? (size_t)(suffix - name) : strlen(name);

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (strlen(names[i].legacy) == length && strncasecmp(name, names[i].legacy, length) == 0)
            return names[i].current;
    }
    return name;
}

const char *name_to_legacy(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (strcmp(name, names[i].current) == 0)
            return names[i].legacy;
    }
    return name;
}

int isa_named(const char *name)
{
    const char *current = name_from_legacy(name ?: "");

    return strcmp(current, "x86_scalar") == 0 ? ISA_X86 : choice_index(current, isa_names);
}
