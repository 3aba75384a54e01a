// Finds the centres of haloes by walking lists of their members; the cure stores them in order.
#include <numeric>
#include <utility>
#include <vector>

#include "../planted.h"

constexpr uint32_t particle_count = 3000000, halo_count = 300, members = 400, none = ~0U;

struct Particle {
    float position[3], velocity[3], mass;
    uint32_t next_in_halo;
};

struct Halo {
    uint32_t first;
    float mass, moment[3];
};

std::vector<Particle> particles;
std::vector<Halo> haloes;

void setup()
{
    std::vector<uint32_t> slots(particle_count);
    uint32_t used = 0;

    std::iota(slots.begin(), slots.end(), 0);
#ifndef CURED
    for (uint32_t i = 0; i < halo_count * members; i++)
        std::swap(slots[i], slots[i + next_random() % (particle_count - i)]);
#endif
    particles.assign(particle_count, { { 1, 2, 3 }, { 0, 1, 0 }, 0.5F, none });
    haloes.resize(halo_count);
    for (Halo &halo : haloes) {
        halo.first = slots[used++];
        for (uint32_t i = 1; i < members; i++, used++)
            particles[slots[used - 1]].next_in_halo = slots[used];
    }
}

void kernel()
{
    for (Halo &halo : haloes) {
        Halo sum = { halo.first, 0, { 0, 0, 0 } };

        for (uint32_t i = halo.first; i != none; i = particles[i].next_in_halo) {
            const Particle &particle = particles[i];

            sum.mass += particle.mass;
            sum.moment[0] += particle.mass * particle.position[0];
            sum.moment[1] += particle.mass * particle.position[1];
            sum.moment[2] += particle.mass * particle.position[2];
        }
        halo = sum;
    }
}
