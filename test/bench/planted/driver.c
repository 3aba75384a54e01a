/* Calls a kernel for the seconds that its argument gives, and prints the median time of a call. */
#include <stdio.h>
#include <time.h>

#include "planted.h"

enum { CALLS_MIN = 3, CALLS_MAX = 1 << 16, LINE_BYTES = 64 };

uint64_t next_random(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 24;
}

double *new_doubles(size_t count)
{
    double *numbers = aligned_alloc(LINE_BYTES, (count / 8 + 1) * LINE_BYTES);

    if (!numbers)
        abort();
    for (size_t i = 0; i < count; i++)
        numbers[i] = 1 + (double)(i % 64) / 64;
    return numbers;
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    static double times[CALLS_MAX];
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 0, spent = 0;
    size_t calls = 0;

    setup();
    for (; calls < CALLS_MIN || (spent < seconds && calls < CALLS_MAX); calls++) {
        double start = now();

        kernel();
        times[calls] = now() - start;
        spent += times[calls];
    }
    qsort(times, calls, sizeof(*times), compare_times);
    printf("%.9f\n", times[calls / 2]);
    return 0;
}
