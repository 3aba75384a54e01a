/* Independent FMAs on vectors in registers, which nothing can speed up. */
#include "planted.h"

enum { CHAINS = 12, STEPS = 2000000 };

typedef double vector __attribute__((vector_size(32)));

vector sums[CHAINS], factor;

void setup(void)
{
    factor += 0.5;
}

void kernel(void)
{
    vector kept[CHAINS], half = factor;

    for (int i = 0; i < CHAINS; i++)
        kept[i] = sums[i];
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            kept[i] = kept[i] * half + half;
    }
    for (int i = 0; i < CHAINS; i++)
        sums[i] = kept[i];
}
