/* Regions around OpenMP's constructs. `number` is the size of a team. GCC and Clang both build it,
 * for their two runtimes. */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "scenario.h"

/* 1,000 FLOPs in each of 64 turns, with every way to hand them out. */
SCENARIO(loops)
{
    long sum = 0;

    omp_set_num_threads((int)number);
#pragma omp parallel
    work(7);
    for (int call = 0; call < 3; call++) {
        begin("static");
#pragma omp parallel for
        for (int i = 0; i < 64; i++)
            work(1000);
        end("static");
#pragma omp parallel
        work(7);
    }
    begin("others");
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 64; i++)
        work(1000);
#pragma omp parallel for schedule(guided, 2)
    for (int i = 0; i < 64; i++)
        work(1000);
#pragma omp parallel for schedule(runtime) reduction(+ : sum)
    for (int i = 0; i < 64; i++) {
        work(1000);
        sum += i;
    }
#pragma omp parallel sections
    {
#pragma omp section
        work(32000);
#pragma omp section
        work(32000);
    }
    end("others");
    CHECK(sum == 63 * 64 / 2);
}

SCENARIO(own_regions)
{
    begin("step");
    work(5);
#pragma omp parallel num_threads(number)
    {
        work(100);
        measure("kernel", 10000);
        measure("step", 1000000);
    }
    end("step");
}

SCENARIO(nested_teams)
{
    omp_set_max_active_levels(2);
    begin("outer");
#pragma omp parallel num_threads(2)
    {
        const char *name = omp_get_thread_num() ? "second" : "first";
        long flops = omp_get_thread_num() ? 1000 : 10;

        begin(name);
#pragma omp parallel num_threads(number)
        work(flops);
        end(name);
    }
    end("outer");
}

static long fibonacci(int n)
{
    long a, b;

    work(10);
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

/* Most tasks of "late" run after its end: inside the next region, or at the team's last barrier. */
SCENARIO(tasks)
{
    long sum = 0;

    begin("all");
#pragma omp parallel num_threads(number)
#pragma omp master
    for (int round = 0; round < 2; round++) {
        begin("tree");
        CHECK(fibonacci(10) == 55); /* in 177 calls */
        end("tree");
        begin("late");
        for (int i = 0; i < 50; i++) {
#pragma omp task
            work(1000);
        }
#pragma omp taskloop nogroup grainsize(2)
        for (int i = 0; i < 50; i++)
            work(1000);
        end("late");
    }
    end("all");

    begin("reduction");
#pragma omp parallel num_threads(number) reduction(task, + : sum)
#pragma omp single
    for (int i = 0; i < 20; i++) {
#pragma omp task in_reduction(+ : sum)
        {
            work(100);
            sum += i;
        }
    }
    end("reduction");
    CHECK(sum == 19 * 20 / 2);
}

/* The first task's result lies right behind the arguments with which the second is made. */
static long count_leaves(int depth)
{
    long left = -1, right = -1;

    if (depth == 0)
        return 1;
#pragma omp task shared(left)
    left = count_leaves(depth - 1);
#pragma omp task shared(right)
    right = count_leaves(depth - 1);
#pragma omp taskwait
    return left + right;
}

/* A new region makes the hook of its first tasks slow, so that others finish meanwhile. */
SCENARIO(task_results)
{
    char name[16];

#pragma omp parallel num_threads(number)
#pragma omp master
    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof(name), "r%d", i);
        begin(name);
        CHECK(count_leaves(5) == 32);
        end(name);
    }
}

/* Each thread begins in one block and ends in another, as LIKWID's users write it. */
SCENARIO(across_blocks)
{
    omp_set_num_threads((int)number);
    begin("outer");
#pragma omp parallel
    begin("spanning");
#pragma omp parallel
    work(1000);
#pragma omp parallel
    {
        end("spanning");
        work(10);
    }
    end("outer");
}

static void *run_team_in_region(void *name)
{
    for (int call = 0; call < 20; call++) {
        begin(name);
#pragma omp parallel num_threads(number)
        work(*(char *)name == 'a' ? 1000 : 10);
        end(name);
    }
    return NULL;
}

SCENARIO(two_callers)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, run_team_in_region, "b") == 0);
    run_team_in_region("a");
    pthread_join(thread, NULL);
}

/* LLVM passes each shared variable as an argument, most of them on the stack. */
SCENARIO(many_variables)
{
    for (int in_region = 0; in_region < 2; in_region++) {
        atomic_int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11;

        if (in_region)
            begin("a");
#pragma omp parallel num_threads(number)
        {
            CHECK(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8 &&
                  i == 9 && j == 10 && k == 11);
            CHECK((uintptr_t)__builtin_frame_address(0) % 16 == 0);
            work(100);
        }
#pragma omp parallel num_threads(number)
        {
            CHECK(a + b + c + d + e + f + g + h + i + j == 55);
            CHECK((uintptr_t)__builtin_frame_address(0) % 16 == 0);
            work(100);
        }
    }
    end("a");
}

static void share_of_old_team(void *unused)
{
    (void)unused;
    work(1000);
}

/* What GCC made of a parallel block before version 4.9. */
SCENARIO(old_interface)
{
    extern void GOMP_parallel_start(void (*)(void *), void *, unsigned), GOMP_parallel_end(void);

    begin("a");
    GOMP_parallel_start(share_of_old_team, NULL, (unsigned)number);
    share_of_old_team(NULL);
    GOMP_parallel_end();
    end("a");
}

/* Each name makes another kind of task. */
SCENARIO(many_task_regions)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < number; i++) {
        char name[16];

        snprintf(name, sizeof(name), "r%d", i);
        begin(name);
#pragma omp task
        work(10);
#pragma omp taskwait
        end(name);
    }
}
