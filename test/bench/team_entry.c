/* Prints the nanoseconds of an empty parallel block of two threads, outside a region and inside
 * one. Each thread's entry is on the path to the block's end, so the difference is one thread's
 * cost. */
#include <stdio.h>

#include "common/base/clock.h"
#include "include/carm.h"

enum { BATCHES = 50, BLOCKS_PER_BATCH = 1000 };

static double fastest_block_ns(void)
{
    uint64_t least_ns = UINT64_MAX;

    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start_ns = monotonic_ns();

        for (int block = 0; block < BLOCKS_PER_BATCH; block++) {
#pragma omp parallel num_threads(2)
            __asm__ volatile("");
        }
        uint64_t spent_ns = monotonic_ns() - start_ns;
        least_ns = spent_ns < least_ns ? spent_ns : least_ns;
    }
    return (double)least_ns / BLOCKS_PER_BATCH;
}

int main(void)
{
    CARM_REGION_BEGIN("loops");
    double inside_ns = fastest_block_ns();
    CARM_REGION_END("loops");
    printf("%.0f %.0f\n", fastest_block_ns(), inside_ns);
    return 0;
}
