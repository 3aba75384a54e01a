/* x86-64's kernels for the machine's rates. Beside the registers that x86.c names, r9 to r15, rax
 * and rdx are free. Scalar and 128-bit ones are SSE, which every such CPU has. */
#include "cli/bench/kernels/rate_patterns.h"

/* clang-format off */
#define RATE(member) .rate = MACHINE_RATE_INDEX(member)
#define GENERAL_REGISTERS .registers = { 9, 7 }

#define SSE_UNARY(name) "movaps %xmm1, %xmm@d;" name " %xmm@d, %xmm@d"
#define SSE_BINARY(name) "movaps %xmm0, %xmm@d;" name " %xmm1, %xmm@d"
#define DIVIDER(precision, data_type, t)                                                           \
    { RATE(divide[precision][RATE_SCALAR]), ISA_X86_SSE, SSE_BINARY("divs" t), .type = (data_type) }, \
    { RATE(divide[precision][RATE_128]), ISA_X86_SSE, SSE_BINARY("divp" t), .type = (data_type) }, \
    { RATE(divide[precision][RATE_256]), ISA_X86_AVX, "vdivp" t " %ymm1, %ymm0, %ymm@d",           \
      .type = (data_type) },                                                                       \
    { RATE(divide[precision][RATE_512]), ISA_X86_AVX512, "vdivp" t " %zmm1, %zmm0, %zmm@d",        \
      .type = (data_type) },                                                                       \
    { RATE(square_root[precision][RATE_SCALAR]), ISA_X86_SSE, SSE_UNARY("sqrts" t),                \
      .type = (data_type) },                                                                       \
    { RATE(square_root[precision][RATE_128]), ISA_X86_SSE, "sqrtp" t " %xmm0, %xmm@d" },           \
    { RATE(square_root[precision][RATE_256]), ISA_X86_AVX, "vsqrtp" t " %ymm0, %ymm@d" },          \
    { RATE(square_root[precision][RATE_512]), ISA_X86_AVX512, "vsqrtp" t " %zmm0, %zmm@d" },       \
    { RATE(latency.divide[precision]), ISA_X86_SSE, "divs" t " %xmm1, %xmm0", .type = (data_type) }, \
    /* From below, the roots end at the last number before 1, and not at 1. */                     \
    { RATE(latency.square_root[precision]), ISA_X86_SSE, "sqrts" t " %xmm0, %xmm0" }

#define SUBNORMAL(member, name, source)                                                            \
    { RATE(member), ISA_X86_SSE, "movaps %xmm1, %xmm@d;" name " " source ", %xmm@d",               \
      .type = TYPE_F64, .data = DATA_SUBNORMAL }

/* Each element is in a line of its own. */
#define GATHER_INDEXES "jmp 4f;3: .quad 0, 41, 18, 59, 28, 13, 54, 39;4:"
#define STREAMED(isa, stores)                                                                      \
    { RATE(line_streamed), isa, stores ";add $64, %rdi", .start_pass = "mov %rsi, %rdi",           \
      .data = DATA_IN_DRAM, .copies = 4 }

/* A 62-bit number over a 20-bit one, as where a hash is reduced to a table's size. */
#define LONG_DIVISION "mov (%rdi), %r9;mov $1000003, %r10d"

const struct rate_pattern x86_rate_patterns[] = {
    { RATE(cycle), ISA_X86, "add %rcx, %r9" },
    /* With the subtraction and the branch that close the loop. */
    { RATE(instruction), ISA_X86,
      "mov 8*@k(%rdi), %r@d;mov 64+8*@k(%rdi), %rdx;add %rcx, %r@d;xor %rdx, %r@d;"
      "lea 1(%rcx,%rdx), %rax;sub %rax, %r@d;mov %r@d, 128+8*@k(%rdi)",
      GENERAL_REGISTERS, .copies = 4, .operations = 4 * 7 + 2 },
    { RATE(integer_op), ISA_X86, "add %rcx, %r@d", GENERAL_REGISTERS },
    { RATE(taken_branch), ISA_X86, "test %rcx, %rcx;jnz 3f;.p2align 5;3:", .copies = 3,
      .operations = 4 },

    { RATE(shuffle), ISA_X86_AVX512, "vpermpd %zmm0, %zmm1, %zmm@d" },
    { RATE(shuffle), ISA_X86_AVX2, "vpermpd $27, %ymm0, %ymm@d" },
    { RATE(shuffle), ISA_X86_SSE, "pshufd $27, %xmm0, %xmm@d" },
    { RATE(latency.shuffle), ISA_X86_AVX512, "vpermpd %zmm0, %zmm1, %zmm0" },
    { RATE(latency.shuffle), ISA_X86_AVX2, "vpermpd $27, %ymm0, %ymm0" },
    { RATE(latency.shuffle), ISA_X86_SSE, "pshufd $27, %xmm0, %xmm0" },
    { RATE(gather_element), ISA_X86_AVX512,
      "kxnorw %k0, %k0, %k1;vpxor %xmm@d, %xmm@d, %xmm@d;vgatherqpd (%rdi,%zmm1,8), %zmm@d{%k1}",
      .setup = GATHER_INDEXES "vmovups 3b(%rip), %zmm1", .copies = 6, .operations = 6 * 8 },
    { RATE(gather_element), ISA_X86_AVX2,
      "vpcmpeqd %ymm0, %ymm0, %ymm2;vpxor %xmm@d, %xmm@d, %xmm@d;"
      "vgatherqpd %ymm2, (%rdi,%ymm1,8), %ymm@d",
      .setup = GATHER_INDEXES "vmovups 3b(%rip), %ymm1", .copies = 6, .operations = 6 * 4 },

    DIVIDER(RATE_32_BITS, TYPE_F32, "s"),
    DIVIDER(RATE_64_BITS, TYPE_F64, "d"),
    { RATE(integer_divide[RATE_32_BITS]), ISA_X86, "mov %r9d, %eax;xor %edx, %edx;div %r10d",
      .setup = "mov (%rdi), %r9d;mov $1009, %r10d" },
    { RATE(integer_divide[RATE_64_BITS]), ISA_X86, "mov %r9, %rax;xor %edx, %edx;div %r10",
      .setup = LONG_DIVISION },

    { RATE(latency.fp_add), ISA_X86_SSE, "addsd %xmm1, %xmm0", .type = TYPE_F64 },
    { RATE(latency.fp_multiply), ISA_X86_SSE, "mulsd %xmm1, %xmm0", .type = TYPE_F64 },
    { RATE(latency.fma), ISA_X86_AVX, "vfmadd231sd %xmm1, %xmm2, %xmm0", .type = TYPE_F64 },
    { RATE(latency.convert), ISA_X86_SSE, "cvttsd2si %xmm0, %r9;cvtsi2sd %r9, %xmm0",
      .operations = 2 * RATE_COPIES },
    { RATE(latency.vector_op), ISA_X86_SSE, "paddd %xmm1, %xmm0" },
    { RATE(latency.integer_multiply), ISA_X86, "imul %rcx, %r9", .least_cycles = 3 },
    { RATE(latency.integer_divide), ISA_X86, "or %r9, %rax;xor %edx, %edx;div %r10",
      .setup = LONG_DIVISION, .other_cycles = 1 },
    { RATE(latency.fp_store_to_load), ISA_X86_SSE, "movsd %xmm0, (%rdi);movsd (%rdi), %xmm0" },
    { RATE(latency.integer_store_to_load), ISA_X86, "mov %r9, 1024(%rdi);mov 1024(%rdi), %r9" },
    { RATE(latency.locked_update), ISA_X86, "lock add %rcx, 1024(%rdi)" },

    SUBNORMAL(subnormal_add, "addsd", "%xmm1"),
    SUBNORMAL(subnormal_multiply, "mulsd", "%xmm0"),
    SUBNORMAL(subnormal_divide, "divsd", "%xmm0"),

    STREAMED(ISA_X86_AVX512, "vmovntps %zmm0, (%rdi)"),
    STREAMED(ISA_X86_AVX, "vmovntps %ymm0, (%rdi);vmovntps %ymm0, 32(%rdi)"),
    STREAMED(ISA_X86_SSE, "movntps %xmm0, (%rdi);movntps %xmm0, 16(%rdi);"
                          "movntps %xmm0, 32(%rdi);movntps %xmm0, 48(%rdi)"),
    { 0 },
};
/* clang-format on */
