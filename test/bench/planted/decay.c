/* Scales numbers that have become subnormal. Its cure is the flag that flushes them to zero. */
#include "planted.h"

enum { COUNT = 1024 };

static double *amplitudes, *damped;

void setup(void)
{
    amplitudes = new_doubles(COUNT);
    damped = new_doubles(COUNT);
    for (int i = 0; i < COUNT; i++)
        amplitudes[i] = 1e-310;
}

void kernel(void)
{
    double *restrict to = damped;

    for (int pass = 0; pass < 1000; pass++) {
        for (int i = 0; i < COUNT; i++)
            to[i] = 0.9 * amplitudes[i];
        END_OF_PASS();
    }
}
