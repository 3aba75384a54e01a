/* Instruction sets and data types, by the names that flags and result files use. */
#pragma once

#include "common/console/options.h"

enum isa {
    ISA_X86,
    ISA_X86_SSE,
    ISA_X86_AVX,
    ISA_X86_AVX2,
    ISA_X86_AVX512,
    ISA_ARM,
    ISA_ARM_NEON,
    ISA_ARM_SVE,
    ISA_RISCV,
    ISA_RISCV_RVV,
    ISA_RISCV_RVV_0_7_1,
    ISA_COUNT
};

enum data_type { TYPE_F32, TYPE_F64, TYPE_BF16, TYPE_I8, TYPE_I16, TYPE_I32, TYPE_I64, TYPE_COUNT };

/* In the order of the enums, NULL-terminated. */
extern const char *const isa_names[], *const data_type_names[];

/* As people read them: "scalar", "AVX2". */
extern const char *const isa_titles[ISA_COUNT];

enum { WIDTH_OF_ELEMENT = 0, WIDTH_SET_BY_CPU = -1 };

/* The bytes of an operand, or one of the two values above. */
int isa_vector_bytes(enum isa isa);

unsigned data_type_bytes(enum data_type type);

/* As cli_parse_member with isa_names for choices, but also takes x86_scalar for x86. */
cli_parser cli_parse_isa_member;
