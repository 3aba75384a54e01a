// Logs the readings of probes in a flow with one write for each; the cure buffers the stream.
#include <cstdio>

#include "../planted.h"

namespace
{
constexpr int side = 64, probes = 50, steps = 200;

struct Reading {
    int step, probe;
    double pressure;
};

const double *pressure;
std::FILE *log_file;

double interpolate(double x, double y)
{
    const int i = static_cast<int>(x), j = static_cast<int>(y);
    const double *corner = pressure + j * side + i, u = x - i, v = y - j;

    return (1 - v) * ((1 - u) * corner[0] + u * corner[1]) +
           v * ((1 - u) * corner[side] + u * corner[side + 1]);
}
} // namespace

void setup()
{
    pressure = new_doubles(side * side);
    log_file = std::fopen("/dev/null", "wb");
    if (!log_file)
        abort();
}

void kernel()
{
    for (int step = 0; step < steps; step++)
        for (int probe = 0; probe < probes; probe++) {
            const Reading reading = { step, probe, interpolate(1.2 * probe, 0.3 * step) };

            if (std::fwrite(&reading, sizeof(reading), 1, log_file) != 1)
                abort();
#ifndef CURED
            if (std::fflush(log_file) != 0)
                abort();
#endif
        }
    if (std::fflush(log_file) != 0)
        abort();
}
