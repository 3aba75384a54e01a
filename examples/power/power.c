/* The largest singular value of a SIDE x SIDE matrix A, by STEPS steps of power iteration on A'A.
 * It has a bottleneck on purpose, which docs/tutorial.md finds and fixes.
 *
 * The regions "multiply" and "multiply_transposed" each do 2 * SIDE^2 * STEPS FLOPs. */
#include <carm.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../arguments.h"

#define MAX_SIDE 100000L
#define MAX_STEPS 1000000L

/* y = A x */
static void multiply(long n, const double *restrict a, const double *restrict x, double *restrict y)
{
    CARM_REGION_BEGIN("multiply");
    for (long row = 0; row < n; row++) {
        double sum = 0;

        for (long column = 0; column < n; column++)
            sum += a[row * n + column] * x[column];
        y[row] = sum;
    }
    CARM_REGION_END("multiply");
}

/* x = A' y */
static void multiply_transposed(long n, const double *restrict a, const double *restrict y,
                                double *restrict x)
{
    CARM_REGION_BEGIN("multiply_transposed");
    for (long column = 0; column < n; column++)
        x[column] = 0;
    for (long column = 0; column < n; column++)
        for (long row = 0; row < n; row++)
            x[column] += a[row * n + column] * y[row];
    CARM_REGION_END("multiply_transposed");
}

/* Returns the length that x had. */
static double normalize(long n, double *x)
{
    double squares = 0;

    CARM_REGION_BEGIN("normalize");
    for (long i = 0; i < n; i++)
        squares += x[i] * x[i];
    double length = sqrt(squares);
    for (long i = 0; i < n; i++)
        x[i] /= length;
    CARM_REGION_END("normalize");
    return length;
}

int main(int argc, char **argv)
{
    long n = 1000;
    long steps = 40;

    if (argc > 3 || (argc > 1 && !parse_count("SIDE", argv[1], MAX_SIDE, &n, stderr)) ||
        (argc > 2 && !parse_count("STEPS", argv[2], MAX_STEPS, &steps, stderr))) {
        fputs("usage: power [SIDE [STEPS]]\n", stderr);
        return EXIT_USAGE;
    }
    double *a = calloc(n * (n + 2), sizeof *a);
    if (!a) {
        fputs("power: out of memory; choose a smaller SIDE\n", stderr);
        return EXIT_FAILURE;
    }
    double *x = a + n * n, *y = x + n, value = 0;

    /* Row r is all r + 1, so the only singular value is sqrt(n * (1^2 + ... + n^2)). */
    for (long row = 0; row < n; row++) {
        for (long column = 0; column < n; column++)
            a[row * n + column] = (double)(row + 1);
        x[row] = 1 / sqrt((double)n);
    }
    for (long step = 0; step < steps; step++) {
        multiply(n, a, x, y);
        multiply_transposed(n, a, y, x);
        value = sqrt(normalize(n, x));
    }
    free(a);

    double side = (double)n, exact = side * sqrt((side + 1) * (2 * side + 1) / 6);
    if (!(fabs(value / exact - 1) < 1e-9)) {
        fputs("power: wrong result\n", stderr);
        return EXIT_FAILURE;
    }
    printf("largest singular value: %.6g\n", value);
    return EXIT_SUCCESS;
}
