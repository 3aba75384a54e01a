/* AArch64. x3 holds the blocks of a pass, x5 those left, and x4 the passes left. */
#include "cli/bench/kernels/rate_patterns.h"

static const struct family_patterns arm = {
    .name = "Arm",
    .machines = { "aarch64", "arm64" },
    .cursors = { "x6", "x7", "x8" },
    .starts = { "x0", "x1", "x2" },
    .ones = "x5",
    .enter = "stp d8, d9, [sp, -64]!;stp d10, d11, [sp, 16];stp d12, d13, [sp, 32];"
             "stp d14, d15, [sp, 48];mov x6, x0;mov x7, x1;mov x8, x2",
    .leave = "ldp d14, d15, [sp, 48];ldp d12, d13, [sp, 32];ldp d10, d11, [sp, 16];"
             "ldp d8, d9, [sp], 64;ret",
    .start_pass = "mov x5, x3;.p2align 5",
    .end_block = "subs x5, x5, 1;b.ne 2b",
    .end_pass = "subs x4, x4, 1;b.ne 1b",
    .rewind = "mov @p, @b",
    .clock_add = "add x9, x9, x3",
    .clock_multiply = "mul x9, x9, x3",
    .least_multiply_cycles = 2,
    .rates = arm_rate_patterns,
};

/* clang-format off */
#define MOVES(r) .load = "ldr " r "@d, [@p, @n]", .store = "str " r "@d, [@p, @n]"
#define SCALAR(name, r) name " " r "@d, " r "@d, " r "@o"
#define SCALAR_FUSED(name, r) name " " r "@d, " r "@o, " r "@o, " r "@d"
#define SCALAR_FLOAT(r)                                                                            \
    { MOVES(r),                                                                                    \
      .operations = { SCALAR("fadd", r), SCALAR("fmul", r), SCALAR("fdiv", r),                     \
                      SCALAR_FUSED("fmadd", r),                                                    \
                      SCALAR_FUSED("fmadd", r) ";fadd " r "@s, " r "@o, " r "@o" } }
#define SCALAR_INTEGER(r)                                                                          \
    { MOVES(r),                                                                                    \
      .operations = { SCALAR("add", r), SCALAR("mul", r), SCALAR("sdiv", r),                       \
                      SCALAR_FUSED("madd", r) } }

#define NEON(name, t) name " v@d." t ", v@d." t ", v@o." t
#define NEON_FUSED(name, t) name " v@d." t ", v@o." t ", v@o." t
#define NEON_FLOAT(t)                                                                              \
    { MOVES("q"),                                                                                  \
      .operations = { NEON("fadd", t), NEON("fmul", t), NEON("fdiv", t), NEON_FUSED("fmla", t),    \
                      NEON_FUSED("fmla", t) ";fadd v@s." t ", v@o." t ", v@o." t } }
#define NEON_INTEGER(t)                                                                            \
    { MOVES("q"), .operations = { NEON("add", t), NEON("mul", t), NULL, NEON_FUSED("mla", t) } }

#define SVE_MOVES .load = "ldr z@d, [@p, @k, mul vl]", .store = "str z@d, [@p, @k, mul vl]"
#define SVE(name, t) name " z@d." t ", p0/m, z@d." t ", z@o." t
#define SVE_FUSED(name, t) name " z@d." t ", p0/m, z@o." t ", z@o." t
#define SVE_FLOAT(t)                                                                               \
    { SVE_MOVES,                                                                                   \
      .operations = { SVE("fadd", t), SVE("fmul", t), SVE("fdiv", t), SVE_FUSED("fmla", t),        \
                      SVE_FUSED("fmla", t) ";fadd z@s." t ", z@o." t ", z@o." t } }
#define SVE_INTEGER(t, divide)                                                                     \
    { SVE_MOVES, .operations = { SVE("add", t), SVE("mul", t), (divide), SVE_FUSED("mla", t) } }
/* clang-format on */

const struct isa_patterns arm_scalar = {
    .family = &arm,
    .probe = "nop",
    .advance = "add @p, @p, @n",
    .float_registers = { 0, 32 },
    .integer_registers = { 9, 9 },
    .types = {
        [TYPE_F32] = SCALAR_FLOAT("s"),
        [TYPE_F64] = SCALAR_FLOAT("d"),
        [TYPE_I32] = SCALAR_INTEGER("w"),
        [TYPE_I64] = SCALAR_INTEGER("x"),
    },
};

const struct isa_patterns arm_neon = {
    .family = &arm,
    .probe = "movi v0.16b, 0",
    .advance = "add @p, @p, @n",
    .float_registers = { 0, 32 },
    .integer_registers = { 0, 32 },
    .types = {
        [TYPE_F32] = NEON_FLOAT("4s"),
        [TYPE_F64] = NEON_FLOAT("2d"),
        [TYPE_BF16] = { MOVES("q"),
                        .operations[OP_FMA] = ".arch armv8.2-a+bf16;"
                                              "bfdot v@d.4s, v@o.8h, v@o.8h" },
        [TYPE_I8] = NEON_INTEGER("16b"),
        [TYPE_I16] = NEON_INTEGER("8h"),
        [TYPE_I32] = NEON_INTEGER("4s"),
        [TYPE_I64] = { MOVES("q"), .operations[OP_ADD] = NEON("add", "2d") },
    },
};

/* x9 holds the bytes of a vector. */
const struct isa_patterns arm_sve = {
    .family = &arm,
    .probe = "mov x0, x9",
    .enter = ".arch armv8.2-a+sve;ptrue p0.b;rdvl x9, 1",
    .advance = "mov x10, @k;mul x10, x10, x9;add @p, @p, x10",
    .float_registers = { 0, 32 },
    .integer_registers = { 0, 32 },
    .types = {
        [TYPE_F32] = SVE_FLOAT("s"),
        [TYPE_F64] = SVE_FLOAT("d"),
        [TYPE_BF16] = { SVE_MOVES,
                        .operations[OP_FMA] = ".arch armv8.2-a+sve+bf16;"
                                              "bfdot z@d.s, z@o.h, z@o.h" },
        [TYPE_I8] = SVE_INTEGER("b", NULL),
        [TYPE_I16] = SVE_INTEGER("h", NULL),
        [TYPE_I32] = SVE_INTEGER("s", SVE("sdiv", "s")),
        [TYPE_I64] = SVE_INTEGER("d", SVE("sdiv", "d")),
    },
};
