/* Two threads take turns to do nearly all the work, in a region inside another. Each line of input
 * is one round, in which thread "0" or "1" makes 20 million additions and the other 1 million. */
#include <omp.h>
#include <stdio.h>

#include "include/carm.h"

enum { LIGHT = 1000000, HEAVY = 20 * LIGHT };

static void add(int count)
{
    static volatile double term = 1;
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += term;
    volatile double kept = sum;
    (void)kept;
}

int main(void)
{
    char line[16];

    while (fgets(line, sizeof(line), stdin)) {
#pragma omp parallel num_threads(2)
        {
            CARM_REGION_BEGIN("round");
            CARM_REGION_BEGIN("add");
            add(omp_get_thread_num() == line[0] - '0' ? HEAVY : LIGHT);
            CARM_REGION_END("add");
            CARM_REGION_END("round");
        }
    }
    return 0;
}
