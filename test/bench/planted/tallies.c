/* Each thread counts in its own few bins, which lie beside the others'. The cure pads them. */
#include <omp.h>

#include "planted.h"

enum { BINS = 4, THREADS_MAX = 64 };

#ifdef CURED
enum { SPACING = 64 };
#else
enum { SPACING = BINS };
#endif

static double *bins;

void setup(void)
{
    bins = new_doubles((size_t)THREADS_MAX * SPACING);
}

void kernel(void)
{
#pragma omp parallel
    {
        double *own = bins + (size_t)omp_get_thread_num() * SPACING;

        for (unsigned i = 0; i < 1000000; i++) {
#pragma omp atomic
            own[i % BINS] += 1;
        }
    }
}
