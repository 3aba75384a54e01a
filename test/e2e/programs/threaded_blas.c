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
