/* A kernel that LIBXSMM generates for a product of 16 x 16 matrices. */
#include "scenario.h"

#undef begin
#undef end
#if __has_include(<libxsmm.h>)
#include <libxsmm.h>

SCENARIO(products)
{
    enum { N = 16 };
    static double a[N * N] = { 2 }, b[N * N] = { 3 }, c[N * N];
    libxsmm_dmmfunction multiply =
        libxsmm_dmmdispatch(N, N, N, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

    if (!multiply)
        exit(77);
    PAPI_hl_region_begin("a");
    for (long i = 0; i < number; i++)
        multiply(a, b, c);
    PAPI_hl_region_end("a");
    CHECK(c[0] == 6 * (double)number);
}
#endif
