/* Threads meet after every few dozen operations. The cure lets each work on by itself. */
#include <omp.h>

#include "planted.h"

enum { LENGTH = 128, THREADS_MAX = 64, SPACING = 1024 };

static double *parts;

void setup(void)
{
    parts = new_doubles((size_t)THREADS_MAX * SPACING);
}

void kernel(void)
{
#pragma omp parallel
    {
        double *own = parts + (size_t)omp_get_thread_num() * SPACING;

        for (int step = 0; step < 50000; step++) {
            for (int i = 0; i < LENGTH; i++)
                own[i] = 0.5 * own[i] + 1;
            END_OF_PASS();
#ifndef CURED
#pragma omp barrier
#endif
        }
    }
}
