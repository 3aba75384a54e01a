/* One product C = A B of N x N matrices in OpenBLAS: a compute-bound kernel inside a library.
 *
 * Each of the N^2 results takes N multiplies and N adds, so on all of the library's threads
 * together the region "dgemm" does
 *
 *     2 * N^3 FLOPs
 *
 * The library adds a few N^2 of its own, to scale each partial product and add it to C. The bytes
 * depend on how it blocks and packs the matrices. */
#include <cblas.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#include "../arguments.h"

#define MAX_N 40000L

struct product {
    const double *a, *b, *c;
};

/* Small whole numbers keep every sum exact, in any order. */
static void fill(double *matrix, long n, long period)
{
    for (long row = 0; row < n; row++)
        for (long column = 0; column < n; column++)
            matrix[row * n + column] = (double)(1 + (row + 2 * column) % period);
}

static void multiply(const double *a, const double *b, double *c, int n)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1.0, a, n, b, n, 0.0, c, n);
}

static double dot(const double *x, const double *y, long n)
{
    double sum = 0.0;

    for (long i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

/* Tests C x = A (B x) for one vector x, in O(N^2) time. scratch holds 2 n values. */
static bool is_correct(struct product p, double *scratch, long n)
{
    double *x = scratch;
    double *bx = scratch + n;

    for (long i = 0; i < n; i++)
        x[i] = (double)(i + 1);
    for (long row = 0; row < n; row++)
        bx[row] = dot(p.b + row * n, x, n);
    for (long row = 0; row < n; row++)
        if (dot(p.c + row * n, x, n) != dot(p.a + row * n, bx, n))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    long n = 1000;

    if (argc > 2 || (argc > 1 && !parse_count("N", argv[1], MAX_N, &n, stderr))) {
        fputs("usage: dgemm [N]\n", stderr);
        return EXIT_USAGE;
    }

    /* PAPI's results are ignored throughout: the program also runs where there are no counters. */
    PAPI_library_init(PAPI_VER_CURRENT);

    double *a = calloc(3 * n * n + 2 * n, sizeof *a);
    if (!a) {
        fputs("dgemm: out of memory; choose a smaller N\n", stderr);
        return EXIT_FAILURE;
    }
    double *b = a + n * n;
    double *c = b + n * n;
    double *scratch = c + n * n;

    fill(a, n, 7);
    fill(b, n, 5);

    /* The first call takes the page faults of C and of the library's buffers. */
    multiply(a, a, c, (int)n);
    PAPI_hl_region_begin("dgemm");
    multiply(a, b, c, (int)n);
    PAPI_hl_region_end("dgemm");

    bool correct = is_correct((struct product){ a, b, c }, scratch, n);
    free(a);

    if (!correct) {
        fputs("dgemm: wrong result\n", stderr);
        return EXIT_FAILURE;
    }
    printf("expected: %ld FLOPs\n", 2 * n * n * n);
    return EXIT_SUCCESS;
}
