/* Moves particles by two of their sixteen fields. The cure gives each field an array. */
#include <vector>

#include "planted.h"

constexpr size_t COUNT = 1 << 20;

#ifdef CURED
static double *positions, *velocities;

void setup()
{
    positions = new_doubles(COUNT);
    velocities = new_doubles(COUNT);
}

void kernel()
{
    for (size_t i = 0; i < COUNT; i++)
        positions[i] += 0.01 * velocities[i];
}
#else
struct particle {
    double position = 0, velocity = 1, others[14] = {};
};

static std::vector<particle> *particles;

void setup()
{
    particles = new std::vector<particle>(COUNT);
}

void kernel()
{
    for (particle &each : *particles)
        each.position += 0.01 * each.velocity;
}
#endif
