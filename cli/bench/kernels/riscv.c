/* RV64. a3 holds the blocks of a pass, a5 those left, and a4 the passes left. */
#include "cli/bench/kernels/patterns.h"

static const struct family_patterns riscv = {
    .name = "RISC-V",
    .machines = { "riscv64" },
    .cursors = { "t0", "t1", "t2" },
    .starts = { "a0", "a1", "a2" },
    .ones = "a5",
    .enter = "mv t0, a0;mv t1, a1;mv t2, a2",
    .leave = "ret",
    .start_pass = "mv a5, a3",
    .end_block = "addi a5, a5, -1;bnez a5, 2b",
    .end_pass = "addi a4, a4, -1;bnez a4, 1b",
    .rewind = "mv @p, @b",
    .clock_add = "add a6, a6, a3",
    .clock_multiply = "mul a6, a6, a3",
    .least_multiply_cycles = 1,
};

/* clang-format off */
/* The callee-saved registers have the same numbers in both files. */
#define EACH_SAVED(integer, real)                                                                  \
    ".irp r,8,9,18,19,20,21,22,23,24,25,26,27;"                                                    \
    integer " x\\r, 16*\\r(sp);" real " f\\r, 16*\\r+8(sp);.endr"

#define MOVES(load_name, store_name, r)                                                            \
    .load = load_name " " r "@d, @n(@p)", .store = store_name " " r "@d, @n(@p)"
#define SCALAR(name, r) name " " r "@d, " r "@d, " r "@o"
#define SCALAR_FMA(t) "fmadd." t " f@d, f@o, f@o, f@d"
#define SCALAR_FLOAT(size, t)                                                                      \
    { MOVES("fl" size, "fs" size, "f"),                                                            \
      .operations = { SCALAR("fadd." t, "f"), SCALAR("fmul." t, "f"), SCALAR("fdiv." t, "f"),      \
                      SCALAR_FMA(t), SCALAR_FMA(t) ";fadd." t " f@s, f@o, f@o" } }
#define SCALAR_INTEGER(size, t)                                                                    \
    { MOVES("l" size, "s" size, "x"),                                                              \
      .operations = { SCALAR("add" t, "x"), SCALAR("mul" t, "x"), SCALAR("div" t, "x") } }

/* The setup leaves the bytes of an operand in a6. */
#define VECTOR_TYPE(bits, shift)                                                                   \
    .load = "vle" bits ".v v@d, (@p)", .store = "vse" bits ".v v@d, (@p)",                         \
    .setup = "li a6, @e;vsetvli a6, a6, e" bits ", m@m, ta, ma;slli a6, a6, " shift
#define VECTOR(name) name ".vv v@d, v@d, v@o"
#define VECTOR_FUSED(name) name ".vv v@d, v@o, v@o"
#define VECTOR_FLOAT(bits, shift)                                                                  \
    { VECTOR_TYPE(bits, shift),                                                                    \
      .operations = { VECTOR("vfadd"), VECTOR("vfmul"), VECTOR("vfdiv"), VECTOR_FUSED("vfmacc"),   \
                      VECTOR_FUSED("vfmacc") ";vfadd.vv v@s, v@o, v@o" } }
#define VECTOR_INTEGER(bits, shift)                                                                \
    { VECTOR_TYPE(bits, shift),                                                                    \
      .operations = { VECTOR("vadd"), VECTOR("vmul"), VECTOR("vdiv"), VECTOR_FUSED("vmacc") } }
/* clang-format on */

const struct isa_patterns riscv_scalar = {
    .family = &riscv,
    .probe = "nop",
    .enter = "addi sp, sp, -512;" EACH_SAVED("sd", "fsd"),
    .leave = EACH_SAVED("ld", "fld") ";addi sp, sp, 512",
    .advance = "addi @p, @p, @n",
    .float_registers = { 0, 32 },
    .integer_registers = { 18, 14 },
    .types = {
        [TYPE_F32] = SCALAR_FLOAT("w", "s"),
        [TYPE_F64] = SCALAR_FLOAT("d", "d"),
        [TYPE_I32] = SCALAR_INTEGER("w", "w"),
        [TYPE_I64] = SCALAR_INTEGER("d", ""),
    },
};

/* Its loads and stores take no offset, so each one moves its cursor on. */
const struct isa_patterns riscv_rvv = {
    .family = &riscv,
    .probe = "li a0, @l;vsetvli a0, a0, e8, m@m, ta, ma",
    .enter = ".option push;.option arch, +v",
    .leave = ".option pop",
    .after_access = "add @p, @p, a6",
    .advance = ".if @r;li a7, @r;mul a7, a7, a6;add @p, @p, a7;.endif",
    .float_registers = { 0, 32 },
    .integer_registers = { 0, 32 },
    .groups_registers = true,
    .types = {
        [TYPE_F32] = VECTOR_FLOAT("32", "2"),
        [TYPE_F64] = VECTOR_FLOAT("64", "3"),
        [TYPE_I8] = VECTOR_INTEGER("8", "0"),
        [TYPE_I16] = VECTOR_INTEGER("16", "1"),
        [TYPE_I32] = VECTOR_INTEGER("32", "2"),
        [TYPE_I64] = VECTOR_INTEGER("64", "3"),
    },
};
