/* Bins pair distances in one histogram for both threads; the cure gives each thread its own. */
#include "../planted.h"

enum { ATOMS = 640, BINS = 48 };

static float x[ATOMS], y[ATOMS], z[ATOMS];
long pairs[BINS];

static float coordinate(void)
{
    return (float)(next_random() % 4096) / 4096;
}

void setup(void)
{
    for (int i = 0; i < ATOMS; i++) {
        x[i] = coordinate();
        y[i] = coordinate();
        z[i] = coordinate();
    }
}

void kernel(void)
{
#ifdef CURED
#pragma omp parallel for reduction(+ : pairs[:BINS])
#else
#pragma omp parallel for
#endif
    for (int i = 0; i < ATOMS; i++)
        for (int j = 0; j < ATOMS; j++) {
            float dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
            int bin = (int)((dx * dx + dy * dy + dz * dz) * ((float)BINS / 3));

#ifndef CURED
#pragma omp atomic
#endif
            pairs[bin]++;
        }
}
