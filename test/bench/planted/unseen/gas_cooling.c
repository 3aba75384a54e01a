/* Cools SPH particles, using two fields of wide records; the cure keeps those fields in arrays. */
#include "../planted.h"

enum { PARTICLES = 60000, SUBSTEPS = 20 };

typedef struct {
    double position[3], velocity[3], acceleration[3];
    double density, energy;
    double mass, smoothing_length, pressure, metals[9];
    int64_t id;
} Particle;

Particle particles[PARTICLES];
#ifdef CURED
double densities[PARTICLES], energies[PARTICLES];
#define DENSITY(i) densities[i]
#define ENERGY(i) energies[i]
#else
#define DENSITY(i) particles[i].density
#define ENERGY(i) particles[i].energy
#endif

void setup(void)
{
    for (int i = 0; i < PARTICLES; i++) {
        particles[i].id = i;
        DENSITY(i) = 1 + (double)(next_random() % 100) / 100;
        ENERGY(i) = 2;
    }
}

void kernel(void)
{
    const double heating = 1e-3, cooling = 2e-3;

    for (int step = 0; step < SUBSTEPS; step++) {
        for (int i = 0; i < PARTICLES; i++)
            ENERGY(i) += heating - cooling * DENSITY(i) * ENERGY(i);
        END_OF_PASS();
    }
}
