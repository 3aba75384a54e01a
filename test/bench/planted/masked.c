/* AVX-512 arithmetic with one lane in four active. The cure packs the active elements. */
#include <immintrin.h>

#include "planted.h"

#ifdef CURED
enum { COUNT = 512, MASK = 0xff };
#else
enum { COUNT = 2048, MASK = 0x11 };
#endif

static double *values;
volatile __mmask8 active = MASK;

void setup(void)
{
    values = new_doubles(COUNT);
}

void kernel(void)
{
    const __m512d half = _mm512_set1_pd(0.5);
    const __mmask8 mask = active;

    for (int pass = 0; pass < 10000; pass++) {
        for (double *next = values; next < values + COUNT; next += 8) {
            __m512d x = _mm512_load_pd(next);

            for (int term = 0; term < 4; term++)
                x = _mm512_mask_fmadd_pd(x, mask, half, half);
            _mm512_store_pd(next, x);
        }
    }
}
