/* A parallel loop whose rows get longer. The cure deals the rows out in turn. */
#include "planted.h"

enum { ROWS = 2000, CHAINS = 48 };

#ifdef CURED
enum { CHUNK = 1 };
#else
enum { CHUNK = ROWS / 2 };
#endif

static double *results;

void setup(void)
{
    results = new_doubles((size_t)ROWS * CHAINS);
}

void kernel(void)
{
#pragma omp parallel for schedule(static, CHUNK)
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t step = 0; step < row * row / ROWS; step++) {
            for (size_t i = 0; i < CHAINS; i++)
                results[row * CHAINS + i] = 0.5 * results[row * CHAINS + i] + 1;
        }
    }
}
