/* All threads add to one atomic counter. The cure gives each its own, and adds those up. */
#include <atomic>

#include "planted.h"

static uint32_t *values;
std::atomic<uint64_t> total;

constexpr int COUNT = 4096;

void setup()
{
    values = new uint32_t[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (uint32_t)next_random();
}

void kernel()
{
#pragma omp parallel
    {
#ifdef CURED
        uint64_t sum = 0;
#else
        std::atomic<uint64_t> &sum = total;
#endif
        for (int i = 0; i < 200 * COUNT; i++)
            sum += values[i % COUNT] * values[(i + 1) % COUNT] >> 7;
#ifdef CURED
        total += sum;
#endif
    }
}
