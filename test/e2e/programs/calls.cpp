/* A known tree of calls, built without frame pointers. Each branch burns a fixed CPU time in one
 * function, so only the stacks can tell them apart.
 *
 * Usage: calls [LEVELS SECONDS]. With those it burns that long below 2^LEVELS different stacks. */
#include <cstdlib>
#include <stdexcept>

#include "cpu_budget.h"

#define APART extern "C" __attribute__((noinline))

/* Keeps a call from being the last thing that its caller does. */
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

APART void burn(double seconds)
{
    volatile double sum = 0;

    for (cpu_budget budget = cpu_budget_of_us((int64_t)(seconds * 1e6));
         cpu_budget_lasts(&budget);) {
        for (int i = 0; i < 20000; i++)
            sum = sum * 0.5 + 1; /* the hot line */
    }
}

APART void plain()
{
    burn(0.1);
    AFTER_CALL();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
APART void recursive(int depth)
{
    if (depth == 0)
        burn(0.2);
    else
        recursive(depth - 1);
    AFTER_CALL();
}

APART void jumps_on()
{
    burn(0.1);
}

APART void above_tail_call()
{
    jumps_on();
    AFTER_CALL();
}

APART void throws()
{
    burn(0.05);
    throw std::runtime_error("on purpose");
}

APART void catches()
{
    try {
        throws();
    } catch (const std::runtime_error &) {
        burn(0.1);
    }
    AFTER_CALL();
}

/* Its frame is found through a slot, since its stack is both aligned and of varying size. */
APART void aligned(int size)
{
    alignas(64) volatile char line[64];
    volatile char *varying = (char *)__builtin_alloca(size);

    line[0] = 0;
    varying[0] = line[0];
    burn(0.1);
    AFTER_CALL();
}

APART void opens_team()
{
#pragma omp parallel num_threads(2)
    {
        burn(0.15);
        AFTER_CALL();
    }
    AFTER_CALL();
}

#ifdef __x86_64__
/* As kernels in assembly do, it moves the stack pointer and has no unwind table. Its frame keeps
 * the return addresses of the calls before it. */
extern "C" void untabled(long steps);
__asm__(".text\n.globl untabled\n.type untabled, @function\nuntabled: sub $8200, %rsp\n xorpd "
        "%xmm0, %xmm0\n"
        "1: addsd %xmm0, %xmm0\n dec %rdi\n jnz 1b\n add $8200, %rsp\n ret\n.size untabled, "
        ".-untabled\n");

APART void above_assembly()
{
    for (cpu_budget budget = cpu_budget_of_us(100000); cpu_budget_lasts(&budget);)
        untabled(1000000);
    AFTER_CALL();
}
#else
APART void above_assembly()
{
    burn(0.1);
    AFTER_CALL();
}
#endif

/* NOLINTBEGIN(misc-no-recursion) */
APART void branch_out(long path, long levels, double seconds);

APART void go_left(long path, long levels, double seconds)
{
    branch_out(path, levels, seconds);
    AFTER_CALL();
}

APART void go_right(long path, long levels, double seconds)
{
    branch_out(path, levels, seconds);
    __asm__ volatile("nop");
}

void branch_out(long path, long levels, double seconds)
{
    if (levels == 0)
        burn(seconds);
    else if (path % 2)
        go_right(path / 2, levels - 1, seconds);
    else
        go_left(path / 2, levels - 1, seconds);
    AFTER_CALL();
}
/* NOLINTEND(misc-no-recursion) */

/* NOLINTNEXTLINE(bugprone-exception-escape) */
int main(int argc, char **argv)
{
    if (argc == 3) {
        long levels = strtol(argv[1], nullptr, 10);

        for (long path = 0; path < 1L << levels; path++)
            branch_out(path, levels, strtod(argv[2], nullptr) / (double)(1L << levels));
        return 0;
    }
    plain();
    recursive(300);
    above_tail_call();
    catches();
    aligned(argc * 16);
    opens_team();
    above_assembly();
    return 0;
}
