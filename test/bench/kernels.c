/* Compares each kind of code inside a region with itself outside. Under dbi, that is counted time
 * over native time. */
#include <cblas.h>
#include <fftw3.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "include/carm.h"
#include "test/bench/turns.h"

#define KERNEL static __attribute__((noinline)) void

enum { LARGE = 1 << 23, SIDE = 512, ORDER = 192, ROWS = 20000, ROW_LENGTH_MAX = 16 };
enum { LARGEST_TRANSFORM = 4096 };

static double a[LARGE], b[LARGE], c[LARGE];
static int row_start[ROWS + 1], column[ROWS * ROW_LENGTH_MAX];
static volatile double sink;

KERNEL triad(int size)
{
    for (int i = 0; i < size; i++)
        a[i] = b[i] + 3 * c[i];
}

KERNEL dot(int size)
{
    double sum = 0;

    for (int i = 0; i < size; i++)
        sum += b[i] * c[i];
    sink = sum;
}

KERNEL stencil(int side)
{
    for (int i = 1; i < side - 1; i++) {
        for (int at = i * side + 1; at < (i + 1) * side - 1; at++)
            a[at] = 0.25 * (b[at - 1] + b[at + 1] + b[at - side] + b[at + side]);
    }
}

KERNEL multiply(int order)
{
    for (int i = 0; i < order; i++) {
        for (int k = 0; k < order; k++) {
            for (int j = 0; j < order; j++)
                a[i * order + j] += b[i * order + k] * c[k * order + j];
        }
    }
}

KERNEL openblas(int n)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, b, n, c, n, 0, a, n);
}

KERNEL sparse(int rows)
{
    for (int row = 0; row < rows; row++) {
        double sum = 0;

        for (int at = row_start[row]; at < row_start[row + 1]; at++)
            sum += b[at] * c[column[at]];
        a[row] = sum;
    }
}

/* The compiler keeps these branches, since their stores are conditional. */
KERNEL branchy(int size)
{
    volatile double *out = a;

    for (int i = 0; i < size; i++) {
        double value = b[i] * c[i];

        if (__builtin_expect_with_probability(value > 3.8, 1, 0.9))
            out[i] = 3.8;
        if (__builtin_expect_with_probability(b[i] < 0, 1, 0.9))
            out[i + 1] = -value;
        out[i + 2] += value;
    }
}

KERNEL math(int size)
{
    for (int i = 0; i < size; i++)
        a[i] = exp(-b[i]) * sin(c[i]);
}

KERNEL add_one(int i)
{
    a[i] += b[i];
}

KERNEL calls(int size)
{
    for (int i = 0; i < size; i++)
        add_one(i);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
KERNEL descend(int depth)
{
    if (depth > 1) {
        descend(depth - 1);
        descend(depth - 2);
    }
    a[depth] += b[depth];
}

static int compare_columns(const void *left, const void *right)
{
    return COMPARE(*(const int *)left, *(const int *)right);
}

KERNEL sort(int size)
{
    static int copy[ROWS];

    memcpy(copy, column, size * sizeof(int));
    qsort(copy, size, sizeof(int), compare_columns);
}

/* Long straight code, with many constants. */
KERNEL transform(int size)
{
    static fftw_plan plans[LARGEST_TRANSFORM + 1];

    if (!plans[size])
        plans[size] = fftw_plan_dft_1d(size, (fftw_complex *)b, (fftw_complex *)a, FFTW_FORWARD,
                                       FFTW_ESTIMATE);
    fftw_execute(plans[size]);
}

KERNEL format(int count)
{
    char text[64];

    for (int i = 0; i < count; i++) {
        snprintf(text, sizeof(text), "%d %g", column[i], b[i]);
        a[i] = strtod(text + 2, NULL);
    }
}

KERNEL allocate(int count)
{
    static void *blocks[ROWS];

    for (int i = 0; i < count; i++)
        blocks[i] = malloc(16 + (size_t)column[i] % 64);
    for (int i = 0; i < count; i++)
        free(blocks[i]);
}

KERNEL add_two(int i)
{
    a[i] += 2 * b[i];
}

KERNEL scale(int i)
{
    a[i] *= 0.5;
}

/* As virtual methods or an interpreter do. */
KERNEL dispatch(int size)
{
    static void (*const volatile cases[])(int) = { add_one, add_two, scale };

    for (int i = 0; i < size; i++)
        cases[column[i % 64] % ARRAY_LENGTH(cases)](i);
}

static double milliseconds_of(void (*kernel)(int), int size, int repeats)
{
    /* The compiler must not specialise the kernel for its size. */
    volatile int unknown_size = size;
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

    for (int i = 0; i < repeats; i++)
        kernel(unknown_size);
    return (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / (double)NS_PER_MS;
}

static void measure(const char *name, void (*kernel)(int), int size, int repeats)
{
    double ratios[TURNS];

    for (int turn = 0; turn < TURNS; turn++) {
        double outside = milliseconds_of(kernel, size, repeats);

        CARM_REGION_BEGIN(name);
        ratios[turn] = milliseconds_of(kernel, size, repeats) / outside;
        CARM_REGION_END(name);
    }
    print_ratios(name, ratios);
}

int main(void)
{
    for (int i = 0; i < LARGE; i++)
        a[i] = b[i] = c[i] = 1 + i % 97 * 0.01;
    for (int row = 0; row < ROWS; row++) {
        row_start[row + 1] = row_start[row] + 4 + (int)(random() % (ROW_LENGTH_MAX - 3));
        for (int at = row_start[row]; at < row_start[row + 1]; at++)
            column[at] = (int)(random() % ROWS);
    }
    openblas_set_num_threads(1);
    measure("loop_triad_l1", triad, 1000, 10000);
    measure("loop_triad_l2", triad, 16000, 400);
    measure("loop_triad_dram", triad, LARGE, 1);
    measure("loop_dot", dot, 2000, 1000);
    measure("loop_stencil", stencil, SIDE, 15);
    measure("loop_matrix_multiply", multiply, ORDER, 2);
    measure("loop_openblas_dgemm", openblas, 2 * ORDER, 1);
    measure("loop_sparse_matrix", sparse, ROWS, 8);
    measure("loop_with_branches", branchy, 1000, 1000);
    measure("calls_to_libm", math, 1000, 100);
    measure("calls_of_one_line", calls, 1000, 1000);
    measure("calls_by_recursion", descend, 27, 1);
    measure("calls_from_qsort", sort, ROWS, 1);
    measure("calls_by_pointer", dispatch, 1000, 1000);
    measure("calls_to_printf", format, 1000, 10);
    measure("calls_to_malloc", allocate, 1000, 100);
    measure("calls_to_fftw_60", transform, 60, 20000);
    measure("calls_to_fftw_1000", transform, 1000, 1000);
    measure("calls_to_fftw_4096", transform, LARGEST_TRANSFORM, 200);
    return 0;
}
