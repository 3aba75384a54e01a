/* A library that brings its own OpenMP runtime. */
#include <omp.h>

#include "include/carm.h"

/* 1 + 2 + 3, unless the team was started in another runtime than the one that gives the numbers. */
int sum_of_team(const char *region)
{
    int sum = 0;

    CARM_REGION_BEGIN(region);
#pragma omp parallel num_threads(3)
    {
        volatile double value = 0;

        value = value + 1;
        __atomic_add_fetch(&sum, 1 + omp_get_thread_num(), __ATOMIC_RELAXED);
    }
    CARM_REGION_END(region);
    return sum;
}
