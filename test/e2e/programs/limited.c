/* Kernels that are built to be held back by one thing each.
 *
 * Usage: limited KERNEL BYTES, where BYTES is the size of the data that it walks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "include/carm.h"

enum { LINE_BYTES = 64, CHAINS = 12, STEPS = 2000000, WALKED_BYTES_MIN = 96 << 20 };

/* Long enough for the time of a function to be sampled. */
enum { SAMPLED_STEPS = 10 * STEPS };

#ifdef __AVX512F__
typedef double vector __attribute__((vector_size(64)));
#else
typedef double vector __attribute__((vector_size(32)));
#endif

/* Keeps the compiler from dropping a result, and from knowing an input. */
static volatile double sink, one = 1;

/* Enough independent chains to fill the FMA units, and no memory access. */
#define RUN_CHAINS(type, steps, result)                                                            \
    do {                                                                                           \
        type chains[CHAINS], factor = (type){ 0 } + one / 2;                                       \
                                                                                                   \
        for (int i = 0; i < CHAINS; i++)                                                           \
            chains[i] = factor + i;                                                                \
        for (long step = 0; step < (steps); step++) {                                              \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) chains[i] =                  \
                chains[i] * factor + factor;                                                       \
        }                                                                                          \
        for (int i = 0; i < CHAINS; i++)                                                           \
            (result) += chains[i];                                                                 \
    } while (0)

__attribute__((noinline)) static void compute(long steps)
{
    vector sum = { 0 };

    RUN_CHAINS(vector, steps, sum);
    sink = sum[0] + sum[1] + sum[2] + sum[3];
}

__attribute__((noinline)) static void scalar(void)
{
    double sum = 0;

    RUN_CHAINS(double, STEPS, sum);
    sink = sum;
}

/* Two loads and a store, as the roofs are measured. */
static void stream(vector *data, size_t bytes, long passes)
{
    size_t count = bytes / 3 / sizeof(vector);

    for (long pass = 0; pass < passes; pass++) {
        for (size_t i = 0; i < count; i++)
            data[i] = data[count + i] + data[2 * count + i];
        __asm__ volatile("" ::: "memory");
    }
}

/* One double of each line: an eighth of what the caches move. */
static void strided(double *data, size_t bytes, long passes)
{
    for (long pass = 0; pass < passes; pass++) {
        for (size_t i = 0; i < bytes / sizeof(double); i += LINE_BYTES / sizeof(double))
            data[i] += 1;
        __asm__ volatile("" ::: "memory");
    }
}

/* The threads do 7 and 1 parts, so the first does 7/4 of the mean. Both wait inside the region, and
 * so take the same time. */
static void imbalanced(void)
{
#pragma omp parallel num_threads(2)
    {
        CARM_REGION_BEGIN("imbalanced");
#pragma omp barrier
#pragma omp for schedule(static)
        for (int thread = 0; thread < 2; thread++)
            compute((thread == 0 ? 7L : 1L) * SAMPLED_STEPS);
        CARM_REGION_END("imbalanced");
    }
}

int main(int argc, char **argv)
{
    size_t bytes = argc == 3 ? strtoul(argv[2], NULL, 10) / LINE_BYTES * LINE_BYTES : 0;
    void *data = bytes ? aligned_alloc(LINE_BYTES, bytes) : NULL;

    if (!data) {
        fputs("usage: limited stream|strided|scalar|compute|imbalanced BYTES\n", stderr);
        return 2;
    }
    const char *kernel = argv[1];
    long passes = 1 + (long)(WALKED_BYTES_MIN / bytes);
    memset(data, 0, bytes);
    __asm__ volatile("" : : "r"(data) : "memory");
    if (strcmp(kernel, "imbalanced") == 0) {
        imbalanced();
    } else {
        CARM_REGION_BEGIN(kernel);
        if (strcmp(kernel, "stream") == 0)
            stream(data, bytes, passes);
        else if (strcmp(kernel, "strided") == 0)
            strided(data, bytes, passes);
        else if (strcmp(kernel, "scalar") == 0)
            scalar();
        else
            compute(STEPS);
        CARM_REGION_END(kernel);
    }
    free(data);
    return 0;
}
