/* The triad a[i] = b[i] + s * c[i] on OpenMP threads: a kernel bound by memory bandwidth.
 *
 * An element takes a multiply and an add, and two loads and a store of 8 bytes each. Over all
 * threads, the region "triad" therefore does
 *
 *      2 * ELEMENTS * REPEATS FLOPs
 *     24 * ELEMENTS * REPEATS bytes, besides a little stack traffic
 *
 * which is 1/12 FLOP per byte. */
#include <omp.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#include "../arguments.h"

#define MAX_ELEMENTS 1000000000L
#define MAX_REPEATS 100000000L
#define SCALE 3.0

struct arrays {
    double *a, *b, *c;
    long elements;
};

static unsigned long thread_id(void)
{
    return (unsigned long)omp_get_thread_num();
}

/* Runs on the threads that will use the data, so that each page is placed near its thread. */
static void fill(struct arrays v)
{
#pragma omp parallel for schedule(static)
    for (long i = 0; i < v.elements; i++) {
        v.a[i] = 0.0;
        v.b[i] = (double)i;
        v.c[i] = (double)(i + 1);
    }
}

static void triad(struct arrays v, long repeats)
{
#pragma omp parallel firstprivate(v, repeats)
    {
        PAPI_hl_region_begin("triad");
        for (long repeat = 0; repeat < repeats; repeat++) {
            /* A static schedule gives a thread the same elements every time: no barrier needed. */
#pragma omp for simd schedule(static) nowait
            for (long i = 0; i < v.elements; i++)
                v.a[i] = v.b[i] + SCALE * v.c[i];

            /* The compiler must assume that this reads and changes the arrays, so it can neither
             * merge nor drop repeats. */
            __asm__ volatile("" : : "r"(v.a), "r"(v.b), "r"(v.c) : "memory");
        }
        PAPI_hl_region_end("triad");
    }
}

/* All values are whole numbers, so the comparison is exact. */
static bool is_correct(struct arrays v)
{
    for (long i = 0; i < v.elements; i++)
        if (v.a[i] != (double)i + SCALE * (double)(i + 1))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    long elements = 4000000;
    long repeats = 20;

    if (argc > 3 ||
        (argc > 1 && !parse_count("ELEMENTS", argv[1], MAX_ELEMENTS, &elements, stderr)) ||
        (argc > 2 && !parse_count("REPEATS", argv[2], MAX_REPEATS, &repeats, stderr))) {
        fputs("usage: triad [ELEMENTS [REPEATS]]\n", stderr);
        return EXIT_USAGE;
    }

    /* PAPI's results are ignored throughout: the program also runs where there are no counters. */
    PAPI_library_init(PAPI_VER_CURRENT);
    PAPI_thread_init(thread_id);

    double *memory = calloc(3 * elements, sizeof *memory);
    if (!memory) {
        fputs("triad: out of memory; choose fewer ELEMENTS\n", stderr);
        return EXIT_FAILURE;
    }
    struct arrays v = { memory, memory + elements, memory + 2 * elements, elements };

    fill(v);
    triad(v, repeats);
    bool correct = is_correct(v);
    free(memory);

    if (!correct) {
        fputs("triad: wrong result\n", stderr);
        return EXIT_FAILURE;
    }
    printf("expected: %ld FLOPs, %ld bytes\n", 2 * elements * repeats, 24 * elements * repeats);
    return EXIT_SUCCESS;
}
