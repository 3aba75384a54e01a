/* Three phases that follow the slice's own times, with a pause at each of its edges. In each, every
 * thread of a team does a known amount of work. With `number` set, it has regions. */
#include <stdbool.h>
#include <stdint.h>

#include "cpu_budget.h"
#include "scenario.h"

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Enough CPU time in its own code for the thread's timer to notice an edge. */
static void give_timer_time(void)
{
    for (struct cpu_budget budget = cpu_budget_of_us(40000); cpu_budget_lasts(&budget);) {
        for (volatile int i = 0; i < 200000; i++)
            continue;
    }
}

static void run_phase(const char *name, long flops, uint64_t from_ns, uint64_t until_ns)
{
    while (now_ns() < from_ns)
        sleep_ms(5);
#pragma omp parallel num_threads(2)
    {
        if (from_ns)
            give_timer_time();
        if (number)
            begin(name);
        work(flops);
        if (number)
            end(name);
    }
    if (now_ns() >= until_ns)
        exit(77);
}

SCENARIO(phases)
{
    const char *slice = getenv("CARM_SLICE");
    char *rest;

    CHECK(slice);
    uint64_t start_ns = strtoull(slice, &rest, 10), end_ns = strtoull(rest + 1, NULL, 10);
    if (number)
        begin("all");
    run_phase("before", 1, 0, start_ns);
    run_phase("during", 1000, start_ns, end_ns);
    run_phase("after", 1000000, end_ns + 50000000, UINT64_MAX);
    if (number)
        end("all");
}
