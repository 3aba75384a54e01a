/* x86-64. rcx holds the blocks of a pass, rbp those left, and r8 the passes left. Division needs
 * rax and rdx, which leaves no room for the streams' starts: a cursor is stepped back instead. */
#include "cli/bench/kernels/rate_patterns.h"

static const struct family_patterns x86 = {
    .name = "x86",
    .machines = { "x86_64", "amd64" },
    .cursors = { "%rdi", "%rsi", "%rbx" },
    .ones = "%rax",
    .enter = "push %rbx;push %rbp;push %r12;push %r13;push %r14;push %r15;"
             "mov %rdx, %rbx;mov %r9, %rax",
    .leave = "pop %r15;pop %r14;pop %r13;pop %r12;pop %rbp;pop %rbx;ret",
    .start_pass = "mov %rcx, %rbp;.p2align 6",
    .end_block = "sub $1, %rbp;jnz 2b",
    .end_pass = "sub $1, %r8;jnz 1b",
    .rewind = "imul $@n, %rcx, %rbp;sub %rbp, @p",
    /* Recent cores fold chains of constant additions, but not of registers. */
    .clock_add = "add %rcx, %rax",
    .clock_multiply = "imul %rcx, %rax",
    .least_multiply_cycles = 3,
    .rates = x86_rate_patterns,
};

/* clang-format off */
#define ADVANCE "add $@n, @p"
#define MOVES(move, r) .load = move " @n(@p), %" r "@d", .store = move " %" r "@d, @n(@p)"
#define SSE(name) name " %xmm@o, %xmm@d"
#define VEX(name, r) name " %" r "@o, %" r "@d, %" r "@d"
#define FUSED(name, r) name " %" r "@o, %" r "@o, %" r "@d"
#define FMAS(t, r)                                                                                 \
    [OP_FMA] = FUSED("vfmadd231" t, r),                                                            \
    [OP_FMA_ADD] = FUSED("vfmadd231" t, r) ";vadd" t " %" r "@o, %" r "@o, %" r "@s"

#define SSE_FLOAT(move, t)                                                                         \
    { MOVES(move, "xmm"),                                                                          \
      .operations = { SSE("add" t), SSE("mul" t), SSE("div" t), FMAS(t, "xmm") } }
#define VEX_FLOAT(t, r)                                                                            \
    { MOVES("vmovups", r),                                                                         \
      .operations = { VEX("vadd" t, r), VEX("vmul" t, r), VEX("vdiv" t, r), FMAS(t, r) } }
#define SSE_INTEGER(...) { MOVES("movups", "xmm"), .operations = { __VA_ARGS__ } }
#define VEX_INTEGER(r, ...) { MOVES("vmovups", r), .operations = { __VA_ARGS__ } }

/* A narrow load is widened, so that it does not wait for the register's old value. */
#define SCALAR_INTEGER(widening_load, size, multiply, extend)                                      \
    { .load = (widening_load), .store = "mov %r@d" size ", @n(@p)",                                \
      .operations = { "add %r@o" size ", %r@d" size, (multiply),                                   \
                      "mov %r@d, %rax;" extend ";idiv %r@o" size } }
/* clang-format on */

const struct isa_patterns x86_scalar = {
    .family = &x86,
    .probe = "nop",
    .advance = ADVANCE,
    .float_registers = { 0, 16 },
    .integer_registers = { 9, 7 },
    .types = {
        [TYPE_F32] = SSE_FLOAT("movss", "ss"),
        [TYPE_F64] = SSE_FLOAT("movsd", "sd"),
        [TYPE_I8] = SCALAR_INTEGER("movzbl @n(@p), %r@dd", "b", "mov %r@d, %rax;imul %r@ob",
                                   "cbtw"),
        [TYPE_I16] = SCALAR_INTEGER("movzwl @n(@p), %r@dd", "w", "imul %r@ow, %r@dw", "cwtd"),
        [TYPE_I32] = SCALAR_INTEGER("mov @n(@p), %r@dd", "d", "imul %r@od, %r@dd", "cltd"),
        [TYPE_I64] = SCALAR_INTEGER("mov @n(@p), %r@d", "", "imul %r@o, %r@d", "cqto"),
    },
};

const struct isa_patterns x86_sse = {
    .family = &x86,
    .probe = "xorps %xmm0, %xmm0",
    .advance = ADVANCE,
    .float_registers = { 0, 16 },
    .integer_registers = { 0, 16 },
    .types = {
        [TYPE_F32] = SSE_FLOAT("movups", "ps"),
        [TYPE_F64] = SSE_FLOAT("movups", "pd"),
        [TYPE_I8] = SSE_INTEGER(SSE("paddb")),
        [TYPE_I16] = SSE_INTEGER(SSE("paddw"), SSE("pmullw")),
        [TYPE_I32] = SSE_INTEGER(SSE("paddd"), SSE("pmulld")),
        [TYPE_I64] = SSE_INTEGER(SSE("paddq")),
    },
};

const struct isa_patterns x86_avx = {
    .family = &x86,
    .probe = "vxorps %ymm0, %ymm0, %ymm0",
    .leave = "vzeroupper",
    .advance = ADVANCE,
    .float_registers = { 0, 16 },
    .types = { [TYPE_F32] = VEX_FLOAT("ps", "ymm"), [TYPE_F64] = VEX_FLOAT("pd", "ymm") },
};

const struct isa_patterns x86_avx2 = {
    .family = &x86,
    .probe = "vpaddd %ymm0, %ymm0, %ymm0",
    .leave = "vzeroupper",
    .advance = ADVANCE,
    .float_registers = { 0, 16 },
    .integer_registers = { 0, 16 },
    .types = {
        [TYPE_F32] = VEX_FLOAT("ps", "ymm"),
        [TYPE_F64] = VEX_FLOAT("pd", "ymm"),
        [TYPE_I8] = VEX_INTEGER("ymm", VEX("vpaddb", "ymm")),
        [TYPE_I16] = VEX_INTEGER("ymm", VEX("vpaddw", "ymm"), VEX("vpmullw", "ymm")),
        [TYPE_I32] = VEX_INTEGER("ymm", VEX("vpaddd", "ymm"), VEX("vpmulld", "ymm")),
        [TYPE_I64] = VEX_INTEGER("ymm", VEX("vpaddq", "ymm")),
    },
};

/* vzeroupper leaves zmm16 and up dirty, which can hold the clock down; sixteen are enough. */
const struct isa_patterns x86_avx512 = {
    .family = &x86,
    .probe = "vpaddd %zmm0, %zmm0, %zmm0",
    .leave = "vzeroupper",
    .advance = ADVANCE,
    .float_registers = { 0, 16 },
    .integer_registers = { 0, 16 },
    .types = {
        [TYPE_F32] = VEX_FLOAT("ps", "zmm"),
        [TYPE_F64] = VEX_FLOAT("pd", "zmm"),
        [TYPE_BF16] = { MOVES("vmovups", "zmm"), .operations[OP_FMA] = FUSED("vdpbf16ps", "zmm") },
        [TYPE_I8] = VEX_INTEGER("zmm", VEX("vpaddb", "zmm")),
        [TYPE_I16] = VEX_INTEGER("zmm", VEX("vpaddw", "zmm"), VEX("vpmullw", "zmm")),
        [TYPE_I32] = VEX_INTEGER("zmm", VEX("vpaddd", "zmm"), VEX("vpmulld", "zmm")),
        [TYPE_I64] = VEX_INTEGER("zmm", VEX("vpaddq", "zmm"), VEX("vpmullq", "zmm")),
    },
};
