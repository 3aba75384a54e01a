/* A region around a call that OpenBLAS spreads over its own threads. */
#include <cblas.h>

#include "scenario.h"

enum { N = 1500 };

SCENARIO(dgemm)
{
    static double a[N * N], b[N * N], c[N * N];

    openblas_set_num_threads(2);
    begin("a");
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
    end("a");
}

static void multiply(int times)
{
    enum { SIDE = 256 };
    static double a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];

    while (times-- > 0)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, a, SIDE, b,
                    SIDE, 0, c, SIDE);
}

/* On `number` threads, which spin between the calls. */
SCENARIO(turns)
{
    openblas_set_num_threads((int)number);
    multiply(1);
    begin("once");
    multiply(1);
    end("once");
    measure("serial", 1000);
    multiply(1);
    begin("twice");
    multiply(2);
    end("twice");
}
