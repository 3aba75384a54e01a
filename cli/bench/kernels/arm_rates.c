/* AArch64's kernels for the machine's rates. Beside the registers that arm.c names, x9 to x17 are
 * free. Vectors are NEON's. */
#include "cli/bench/kernels/rate_patterns.h"

/* clang-format off */
#define RATE(member) .rate = MACHINE_RATE_INDEX(member)
#define GENERAL_REGISTERS .registers = { 11, 7 }

#define DIVIDER(precision, data_type, r, lanes)                                                    \
    { RATE(divide[precision][RATE_SCALAR]), ISA_ARM_NEON, "fdiv " r "@d, " r "0, " r "1",          \
      .type = (data_type) },                                                                       \
    { RATE(divide[precision][RATE_128]), ISA_ARM_NEON,                                             \
      "fdiv v@d." lanes ", v0." lanes ", v1." lanes, .type = (data_type) },                        \
    { RATE(square_root[precision][RATE_SCALAR]), ISA_ARM_NEON, "fsqrt " r "@d, " r "0" },          \
    { RATE(square_root[precision][RATE_128]), ISA_ARM_NEON, "fsqrt v@d." lanes ", v0." lanes },    \
    { RATE(latency.divide[precision]), ISA_ARM_NEON, "fdiv " r "0, " r "0, " r "1",                \
      .type = (data_type) },                                                                       \
    { RATE(latency.square_root[precision]), ISA_ARM_NEON, "fsqrt " r "0, " r "0" }

#define SUBNORMAL(member, body)                                                                    \
    { RATE(member), ISA_ARM_NEON, body, .type = TYPE_F64, .data = DATA_SUBNORMAL }

/* A 62-bit number over a 20-bit one, as where a hash is reduced to a table's size. */
#define LONG_DIVISION "ldr x9, [x6];mov x10, 0x4243;movk x10, 0xf, lsl 16;mov x11, x9"

const struct rate_pattern arm_rate_patterns[] = {
    { RATE(cycle), ISA_ARM, "add x9, x9, x3" },
    /* With the subtraction and the branch that close the loop. */
    { RATE(instruction), ISA_ARM,
      "ldr x@d, [x6, 8*@k];ldr x9, [x6, 64+8*@k];add x@d, x@d, x3;eor x@d, x@d, x9;"
      "add x10, x3, x9;sub x@d, x@d, x10;str x@d, [x6, 128+8*@k]",
      GENERAL_REGISTERS, .copies = 4, .operations = 4 * 7 + 2 },
    { RATE(integer_op), ISA_ARM, "add x@d, x3, x6", GENERAL_REGISTERS },
    { RATE(taken_branch), ISA_ARM, "cbnz x3, 3f;.p2align 5;3:", .copies = 3, .operations = 4 },
    { RATE(shuffle), ISA_ARM_NEON, "ext v@d.16b, v0.16b, v1.16b, 8" },
    { RATE(latency.shuffle), ISA_ARM_NEON, "ext v0.16b, v0.16b, v1.16b, 8" },

    DIVIDER(RATE_32_BITS, TYPE_F32, "s", "4s"),
    DIVIDER(RATE_64_BITS, TYPE_F64, "d", "2d"),
    { RATE(integer_divide[RATE_32_BITS]), ISA_ARM, "udiv w@d, w9, w10",
      .setup = "ldr w9, [x6];mov w10, 1009", GENERAL_REGISTERS },
    { RATE(integer_divide[RATE_64_BITS]), ISA_ARM, "udiv x@d, x9, x10", .setup = LONG_DIVISION,
      GENERAL_REGISTERS },

    { RATE(latency.fp_add), ISA_ARM_NEON, "fadd d0, d0, d1", .type = TYPE_F64 },
    { RATE(latency.fp_multiply), ISA_ARM_NEON, "fmul d0, d0, d1", .type = TYPE_F64 },
    { RATE(latency.fma), ISA_ARM_NEON, "fmadd d0, d1, d2, d0", .type = TYPE_F64 },
    { RATE(latency.convert), ISA_ARM_NEON, "fcvtzs x9, d0;scvtf d0, x9",
      .operations = 2 * RATE_COPIES },
    { RATE(latency.vector_op), ISA_ARM_NEON, "add v0.4s, v0.4s, v1.4s" },
    { RATE(latency.integer_multiply), ISA_ARM, "mul x9, x9, x3", .least_cycles = 2 },
    { RATE(latency.integer_divide), ISA_ARM, "orr x11, x11, x9;udiv x11, x11, x10",
      .setup = LONG_DIVISION, .other_cycles = 1 },
    { RATE(latency.fp_store_to_load), ISA_ARM_NEON, "str d0, [x6];ldr d0, [x6]" },
    { RATE(latency.integer_store_to_load), ISA_ARM, "str x9, [x6, 1024];ldr x9, [x6, 1024]" },
    { RATE(latency.locked_update), ISA_ARM, "ldaddal x3, x9, [x10]",
      .setup = ".arch armv8.1-a;add x10, x6, 1024" },

    SUBNORMAL(subnormal_add, "fadd d@d, d1, d1"),
    SUBNORMAL(subnormal_multiply, "fmul d@d, d1, d0"),
    SUBNORMAL(subnormal_divide, "fdiv d@d, d1, d0"),
    { 0 },
};
/* clang-format on */
