/* Adds rows that are in L1 to one another. The cure adds four for each store. */
#include "planted.h"

enum { LENGTH = 256, ROWS = 8, PASSES = 20000 };

static double *rows, *sums;

void setup(void)
{
    rows = new_doubles((size_t)ROWS * LENGTH);
    sums = new_doubles(LENGTH);
}

void kernel(void)
{
    for (size_t pass = 0; pass < PASSES; pass++) {
        double *restrict to = sums;
#ifdef CURED
        for (const double *row = rows; row < rows + (size_t)ROWS * LENGTH;
             row += (size_t)4 * LENGTH) {
#pragma GCC unroll 4
            for (size_t i = 0; i < LENGTH; i++)
                to[i] += row[i] + row[i + LENGTH] + (row[i + 2 * LENGTH] + row[i + 3 * LENGTH]);
            END_OF_PASS();
        }
#else
        for (const double *row = rows; row < rows + (size_t)ROWS * LENGTH; row += LENGTH) {
#pragma GCC unroll 4
            for (size_t i = 0; i < LENGTH; i++)
                to[i] += row[i];
            END_OF_PASS();
        }
#endif
    }
}
