/* One region for each kind of code, of some tens of milliseconds. Loop kernels are named loop_*. */
#include <math.h>
#include <stdlib.h>

#include "include/carm.h"

#define KERNEL static __attribute__((noinline)) void

enum { LARGE = 1 << 23, SIDE = 512, ORDER = 192, ROWS = 20000, ROW_LENGTH_MAX = 16 };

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

KERNEL sparse(int rows)
{
    for (int row = 0; row < rows; row++) {
        double sum = 0;

        for (int at = row_start[row]; at < row_start[row + 1]; at++)
            sum += b[at] * c[column[at]];
        a[row] = sum;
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

static void measure(const char *name, void (*kernel)(int), int size, int repeats)
{
    /* The compiler must not specialise the kernel for its size. */
    volatile int unknown_size = size;

    CARM_REGION_BEGIN(name);
    for (int i = 0; i < repeats; i++)
        kernel(unknown_size);
    CARM_REGION_END(name);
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
    measure("loop_triad_l1", triad, 1000, 200000);
    measure("loop_triad_l2", triad, 16000, 8000);
    measure("loop_triad_dram", triad, LARGE, 4);
    measure("loop_dot", dot, 2000, 20000);
    measure("loop_stencil", stencil, SIDE, 300);
    measure("loop_matrix_multiply", multiply, ORDER, 30);
    measure("loop_sparse_matrix", sparse, ROWS, 150);
    measure("libm_calls", math, 1000, 2000);
    measure("tiny_calls", calls, 1000, 20000);
    return 0;
}
