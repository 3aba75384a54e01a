/* Streaming stores to an array that fits in L2. The cure stores it in the ordinary way. */
#include <immintrin.h>

#include "planted.h"

enum { COUNT = 8192 };

static double *inputs, *outputs;

void setup(void)
{
    inputs = new_doubles(COUNT);
    outputs = new_doubles(COUNT);
}

void kernel(void)
{
    const double *from = inputs;
    double *to = outputs;

    for (int pass = 0; pass < 2000; pass++) {
        for (int i = 0; i < COUNT; i += 4) {
#ifdef CURED
            _mm256_store_pd(to + i, 2 * _mm256_load_pd(from + i));
#else
            _mm256_stream_pd(to + i, 2 * _mm256_load_pd(from + i));
#endif
        }
        END_OF_PASS();
    }
}
