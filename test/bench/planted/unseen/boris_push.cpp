// Turns velocities in a magnetic field through pointers that may alias; the cure is omp simd.
#include <vector>

#include "../planted.h"

namespace
{
constexpr int ions = 600, steps = 1000;

struct Vectors {
    std::vector<float> x, y, z;

    void fill(float scale)
    {
        for (auto *component : { &x, &y, &z })
            for (int i = 0; i < ions; i++)
                component->push_back(scale * static_cast<float>(1 + next_random() % 100));
    }
};

Vectors velocity, field;

void rotate(Vectors &v, const Vectors &t)
{
    float *vx = v.x.data(), *vy = v.y.data(), *vz = v.z.data();
    const float *tx = t.x.data(), *ty = t.y.data(), *tz = t.z.data();

#ifdef CURED
#pragma omp simd
#endif
    for (int i = 0; i < ions; i++) {
        const float a = tx[i], b = ty[i], c = tz[i], x = vx[i], y = vy[i], z = vz[i];
        const float square = a * a + b * b + c * c;
        const float scale = 2 - square * (2 - 2 * square); // 2 / (1 + square), for small angles
        const float px = x + y * c - z * b, py = y + z * a - x * c, pz = z + x * b - y * a;

        vx[i] = x + scale * (py * c - pz * b);
        vy[i] = y + scale * (pz * a - px * c);
        vz[i] = z + scale * (px * b - py * a);
    }
}
} // namespace

void setup()
{
    velocity.fill(0.01F);
    field.fill(0.0002F);
}

void kernel()
{
    for (int step = 0; step < steps; step++) {
        rotate(velocity, field);
        END_OF_PASS();
    }
}
