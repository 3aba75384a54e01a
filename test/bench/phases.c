/* One triad that runs over a different working set in each phase.
 *
 * Usage: phases KIB... Each phase goes through 20 GB. */
#include <stdio.h>
#include <stdlib.h>

#define PHASE_BYTES 20e9

__attribute__((noinline)) static void triad(size_t count, double *restrict a, const double *b,
                                            const double *c)
{
    for (size_t i = 0; i < count; i++)
        a[i] = b[i] + 3 * c[i];
    __asm__ volatile("" ::: "memory");
}

int main(int argc, char **argv)
{
    for (int phase = 1; phase < argc; phase++) {
        size_t count = strtoul(argv[phase], NULL, 10) * 1024 / 3 / sizeof(double);
        double *data = count ? malloc(3 * count * sizeof(double)) : NULL;

        if (!data) {
            fputs("usage: phases KIB...\n", stderr);
            return EXIT_FAILURE;
        }
        for (size_t i = 0; i < 3 * count; i++)
            data[i] = 1;
        for (long pass = (long)(PHASE_BYTES / (double)(3 * count * sizeof(double))); pass > 0;
             pass--)
            triad(count, data, data + count, data + 2 * count);
        free(data);
    }
    return EXIT_SUCCESS;
}
