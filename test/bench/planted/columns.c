/* Sums the columns of a matrix of order ORDER, each in turn. The cure swaps the loops. */
#include "planted.h"

#ifndef ORDER
#define ORDER 1000
#endif

static double *matrix, *sums;

void setup(void)
{
    matrix = new_doubles((size_t)ORDER * ORDER);
    sums = new_doubles(ORDER);
}

void kernel(void)
{
    double *restrict to = sums;

#ifdef CURED
    for (size_t row = 0; row < ORDER; row++) {
        for (size_t column = 0; column < ORDER; column++)
            to[column] += matrix[row * ORDER + column];
    }
#else
    for (size_t column = 0; column < ORDER; column++) {
        double sum = 0;

        for (size_t row = 0; row < ORDER; row++)
            sum += matrix[row * ORDER + column];
        to[column] += sum;
        END_OF_PASS();
    }
#endif
}
