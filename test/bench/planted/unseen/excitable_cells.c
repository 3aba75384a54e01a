/* Steps FitzHugh-Nagumo cells by the midpoint rule in SSE2; the cure is a build for AVX2. */
#include "../planted.h"

enum { CELLS = 1536, STEPS = 1500 };

float voltage[CELLS], recovery[CELLS], stimulus[CELLS];

void setup(void)
{
    for (int i = 0; i < CELLS; i++) {
        voltage[i] = (float)(next_random() % 1000) / 500 - 1;
        recovery[i] = 0.3F;
        stimulus[i] = 0.5F + (float)(next_random() % 1000) / 2000;
    }
}

static float voltage_rate(float v, float w, float current)
{
    return v * (1 - 0.33333F * v * v) + (current - w);
}

static float recovery_rate(float v, float w)
{
    return 0.08F * (v + 0.7F - 0.8F * w);
}

void kernel(void)
{
    const float dt = 0.02F;

    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < CELLS; i++) {
            float v = voltage[i], w = recovery[i];
            float half_v = v + dt / 2 * voltage_rate(v, w, stimulus[i]);
            float half_w = w + dt / 2 * recovery_rate(v, w);

            voltage[i] = v + dt * voltage_rate(half_v, half_w, stimulus[i]);
            recovery[i] = w + dt * recovery_rate(half_v, half_w);
        }
        END_OF_PASS();
    }
}
