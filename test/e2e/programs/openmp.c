/* Regions in and around OpenMP's parallel blocks. */
#include <omp.h>

#include "scenario.h"

SCENARIO(per_thread)
{
#pragma omp parallel num_threads(3)
    {
        /* Threads begin in the reverse order of their numbers. */
        sleep_ms(20L * (2 - omp_get_thread_num()));
        measure("a", 1000L * (omp_get_thread_num() + 1));
    }
}

SCENARIO(side_by_side)
{
#pragma omp parallel num_threads(2)
    {
        begin("a");
#pragma omp barrier
        work(1000000);
        end("a");
    }
}

/* The idle thread spins through the serial region. */
SCENARIO(serial_between_parallel)
{
    for (int step = 0; step < 100; step++) {
#pragma omp parallel num_threads(2)
        measure("parallel", 100000);
        measure("serial", 2000000);
    }
}

SCENARIO(wrapper_around_regions)
{
    begin("wrapper");
#pragma omp parallel num_threads(2)
    measure("inner", 200000000);
    end("wrapper");
}

static volatile double array[1 << 12];

/* One thread is `number` ms late for the barrier. */
SCENARIO(barrier)
{
#pragma omp parallel num_threads(2)
    {
        begin("a");
        for (size_t i = 0; i < 100000; i++)
            (void)array[i % (1 << 12)];
        if (omp_get_thread_num() == 1)
            sleep_ms(number);
#pragma omp barrier
        end("a");
    }
}

SCENARIO(tasks)
{
#pragma omp parallel num_threads(2)
    {
        begin("a");
#pragma omp single
        for (int i = 0; i < 100; i++) {
#pragma omp task
            work(1000);
        }
        end("a");
    }
}
