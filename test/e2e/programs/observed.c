/* Loops whose every instruction is known, for the tests of what windows see. x86-64 only.
 *
 * Usage: observed KERNEL. It calls the kernel for a fixed CPU time, and prints how often. */
#include <immintrin.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu_budget.h"

#define KERNEL __attribute__((noinline)) static void
#define CPU_MICROSECONDS 120000

enum { STEPS = 1 << 16, DATA_BYTES = 16 << 20, LINE_BYTES = 64 };

static char *data;

static uint64_t next_random(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 33;
}

/* 5 instructions, 2 FLOPs and 8 bytes. The chain is a multiply and an add. */
KERNEL recurrence(void)
{
    long steps = STEPS;
    double x = 1, half = 0.5;

    __asm__ volatile("1: mulsd %3, %1\n addsd (%2), %1\n nop\n dec %0\n jnz 1b"
                     : "+r"(steps), "+x"(x)
                     : "r"(data), "x"(half)
                     : "cc", "memory");
}

KERNEL sum(void)
{
    long steps = STEPS;
    double x = 1;

    __asm__ volatile("1: addsd (%2), %1\n dec %0\n jnz 1b"
                     : "+r"(steps), "+x"(x)
                     : "r"(data)
                     : "cc", "memory");
}

/* Down the columns of a matrix, and on by one double after each. */
static inline __attribute__((always_inline)) void walk_columns(long stride, long rows)
{
    for (char *top = data; top < data + 1024; top += sizeof(double)) {
        char *next = top;
        long left = rows;

        __asm__ volatile("1: movsd (%1), %%xmm0\n add %2, %1\n dec %0\n jnz 1b"
                         : "+r"(left), "+r"(next)
                         : "r"(stride)
                         : "xmm0", "cc", "memory");
    }
}

KERNEL columns(void)
{
    walk_columns(4160, 2000);
}

/* 128 lines would fit in L1, but these all fall into one set. */
KERNEL conflicts(void)
{
    walk_columns(4096, 128);
}

static inline __attribute__((always_inline)) void sweep(long bytes, long passes)
{
    for (long pass = 0; pass < passes; pass++) {
        char *next = data;

        __asm__ volatile("1: movaps (%0), %%xmm0\n add $16, %0\n cmp %1, %0\n jb 1b"
                         : "+r"(next)
                         : "r"(data + bytes)
                         : "xmm0", "cc", "memory");
    }
}

KERNEL sweep_128_kib(void)
{
    sweep(128 << 10, 16);
}

/* It reads a node's payload before its link, so the first load is the one that misses. */
KERNEL chase(void)
{
    static char *node;
    long steps = STEPS / 8;

    if (!node)
        node = data;
    __asm__ volatile("1: mov (%1), %%rax\n mov 8(%1), %1\n dec %0\n jnz 1b"
                     : "+r"(steps), "+r"(node)
                     :
                     : "rax", "cc", "memory");
}

static void link_nodes(void)
{
    enum { NODES = 1 << 16 };
    struct node {
        char *payload, *next, padding[LINE_BYTES - 2 * sizeof(char *)];
    } *nodes = (struct node *)data;

    for (size_t i = 0; i < NODES; i++)
        nodes[i].next = (char *)&nodes[i];
    for (size_t i = NODES - 1; i > 0; i--) {
        struct node *other = &nodes[next_random() % i];
        char *next = other->next;

        other->next = nodes[i].next;
        nodes[i].next = next;
    }
}

/* A branch on each of 4 million bytes. */
KERNEL branch(void)
{
    static long first;
    char *next = data + first, *last = next + STEPS;

    __asm__ volatile("1: cmpb $0, (%0)\n je 2f\n nop\n 2: inc %0\n cmp %1, %0\n jb 1b"
                     : "+r"(next)
                     : "r"(last)
                     : "cc", "memory");
    first = (first + STEPS) % (64L * STEPS);
}

static void fill_randomly(void)
{
    for (long i = 0; i < 64L * STEPS; i++)
        data[i] = (char)(next_random() >> 20 & 1);
}

static void fill_periodically(void)
{
    for (long i = 0; i < 64L * STEPS; i++)
        data[i] = (char)(i % 4 == 0);
}

/* One of its two multiplies has a subnormal operand. */
KERNEL subnormal(void)
{
    long steps = STEPS / 16;
    double tiny = 1e-310, one = 1;

    __asm__ volatile("1: movaps %1, %%xmm0\n mulsd %2, %%xmm0\n movaps %2, %%xmm1\n mulsd %2, "
                     "%%xmm1\n dec %0\n jnz 1b"
                     : "+r"(steps)
                     : "x"(tiny), "x"(one)
                     : "xmm0", "xmm1", "cc");
}

/* Three divisions by one new divisor. */
KERNEL divide(void)
{
    long steps = STEPS / 4;
    double divisor = 1, one = 1;

    __asm__ volatile(
        "1: addsd %2, %1\n .rept 3\n movaps %2, %%xmm0\n divsd %1, %%xmm0\n .endr\n dec %0\n jnz 1b"
        : "+r"(steps), "+x"(divisor)
        : "x"(one)
        : "xmm0", "cc");
}

/* Two lanes of eight. */
__attribute__((target("avx512f"))) KERNEL masked(void)
{
    long steps = STEPS;

    __asm__ volatile("kmovw %k1, %%k1\n vxorpd %%xmm1, %%xmm1, %%xmm1\n 1: vaddpd %%zmm1, %%zmm1, "
                     "%%zmm0%{%%k1%}%{z%}\n dec %0\n jnz 1b\n vzeroupper"
                     : "+r"(steps)
                     : "r"(0x11)
                     : "xmm0", "xmm1", "k1", "cc");
}

KERNEL streamed(void)
{
    for (char *next = data, *last = data + 4096; next < last; next += sizeof(__m128d))
        _mm_stream_pd((double *)next, _mm_setzero_pd());
}

static _Thread_local long own_offset;
static long spacing;

KERNEL count(void)
{
    long steps = STEPS;

    __asm__ volatile("1: incq (%1)\n dec %0\n jnz 1b"
                     : "+r"(steps)
                     : "r"(data + own_offset)
                     : "cc", "memory");
}

static long repeat(void (*kernel)(void))
{
    long calls = 0;

    for (struct cpu_budget budget = cpu_budget_of_us(CPU_MICROSECONDS); cpu_budget_lasts(&budget);
         calls += 16) {
        for (int i = 0; i < 16; i++)
            kernel();
    }
    return calls;
}

static void *count_beside(void *unused)
{
    own_offset = spacing;
    repeat(count);
    return unused;
}

static pthread_t second_thread;

static void start_counting(long bytes_apart)
{
    spacing = bytes_apart;
    if (pthread_create(&second_thread, NULL, count_beside, NULL) != 0)
        abort();
}

static void count_in_one_word(void)
{
    start_counting(0);
}

static void count_in_one_line(void)
{
    start_counting(sizeof(long));
}

static void count_in_two_lines(void)
{
    start_counting(2L * LINE_BYTES);
}

static const struct {
    const char *name;
    void (*kernel)(void), (*prepare)(void);
} kernels[] = {
    { "recurrence", recurrence, NULL },
    { "sum", sum, NULL },
    { "columns", columns, NULL },
    { "conflicts", conflicts, NULL },
    { "sweep", sweep_128_kib, NULL },
    { "chase", chase, link_nodes },
    { "random_branch", branch, fill_randomly },
    { "periodic_branch", branch, fill_periodically },
    { "subnormal", subnormal, NULL },
    { "divide", divide, NULL },
    { "masked", masked, NULL },
    { "streamed", streamed, NULL },
    { "one_word", count, count_in_one_word },
    { "one_line", count, count_in_one_line },
    { "two_lines", count, count_in_two_lines },
};

int main(int argc, char **argv)
{
    data = aligned_alloc(4096, DATA_BYTES);
    for (size_t i = 0; data && argc == 2 && i < sizeof(kernels) / sizeof(*kernels); i++) {
        if (strcmp(argv[1], kernels[i].name) != 0)
            continue;
        memset(data, 0, DATA_BYTES);
        if (kernels[i].prepare)
            kernels[i].prepare();
        printf("%ld\n", repeat(kernels[i].kernel));
        if (kernels[i].kernel == count)
            pthread_join(second_thread, NULL);
        return 0;
    }
    fputs("usage: observed KERNEL\n", stderr);
    return 2;
}
