// Adds up kinetic energies with Kahan's compensation; the cure keeps four independent sums.
#include <array>

#include "../planted.h"

namespace
{
constexpr int atoms = 5000, frames = 150;
#ifdef CURED
constexpr int ways = 4;
#else
constexpr int ways = 1;
#endif

struct CompensatedSum {
    double sum = 0, lost = 0;

    void add(double term)
    {
        const double corrected = term - lost, next = sum + corrected;

        lost = (next - sum) - corrected;
        sum = next;
    }
};

const double *masses, *speeds;
} // namespace

std::array<double, frames> kinetic_energies;

void setup()
{
    masses = new_doubles(atoms);
    speeds = new_doubles(atoms);
}

void kernel()
{
    for (double &energy : kinetic_energies) {
        std::array<CompensatedSum, ways> parts;

        for (int i = 0; i < atoms; i += ways)
#pragma GCC unroll 4
            for (int way = 0; way < ways; way++)
                parts[way].add(masses[i + way] * speeds[i + way] * speeds[i + way]);
        energy = 0;
        for (const CompensatedSum &part : parts)
            energy += 0.5 * (part.sum - part.lost);
        END_OF_PASS();
    }
}
