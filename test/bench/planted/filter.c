/* A recursive filter over four channels in turn. The cure runs them in one loop. */
#include "planted.h"

enum { CHANNELS = 4, LENGTH = 256 };

static double *samples, *filtered;

void setup(void)
{
    samples = new_doubles((size_t)CHANNELS * LENGTH);
    filtered = new_doubles((size_t)CHANNELS * LENGTH);
}

static inline double step(double state, int channel, int i)
{
    state = (0.5 * state + samples[channel * LENGTH + i]) * 0.75;
    filtered[channel * LENGTH + i] = state;
    return state;
}

void kernel(void)
{
    double states[CHANNELS] = { 0 };

    for (int pass = 0; pass < 3000; pass++) {
#ifdef CURED
        for (int i = 0; i < LENGTH; i++) {
#pragma GCC unroll 4
            for (int channel = 0; channel < CHANNELS; channel++)
                states[channel] = step(states[channel], channel, i);
        }
#else
        for (int channel = 0; channel < CHANNELS; channel++) {
            for (int i = 0; i < LENGTH; i++)
                states[channel] = step(states[channel], channel, i);
        }
#endif
    }
}
