// Makes the Morton keys of octree cells bit by bit; the cure spreads the bits with masks.
#include <array>

#include "../planted.h"

constexpr int cell_count = 1000, levels = 21, rebuilds = 100;

std::array<std::array<uint32_t, 3>, cell_count> cells;
std::array<uint64_t, cell_count> keys;

#ifdef CURED
static uint64_t spread(uint64_t bits)
{
    bits = (bits | bits << 32) & 0x1f00000000ffff;
    bits = (bits | bits << 16) & 0x1f0000ff0000ff;
    bits = (bits | bits << 8) & 0x100f00f00f00f00f;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
    return (bits | bits << 2) & 0x1249249249249249;
}

static uint64_t morton_key(uint64_t x, uint64_t y, uint64_t z)
{
    return spread(x) | spread(y) << 1 | spread(z) << 2;
}
#else
static uint64_t morton_key(uint64_t x, uint64_t y, uint64_t z)
{
    uint64_t key = 0;

    for (int level = 0; level < levels; level++) {
        const uint64_t octant = (x >> level & 1) | (y >> level & 1) << 1 | (z >> level & 1) << 2;

        key |= octant << 3 * level;
    }
    return key;
}
#endif

void setup()
{
    for (auto &cell : cells)
        for (auto &coordinate : cell)
            coordinate = next_random() % (1U << levels);
}

void kernel()
{
    for (int rebuild = 0; rebuild < rebuilds; rebuild++) {
        for (int i = 0; i < cell_count; i++)
            keys[i] = morton_key(cells[i][0], cells[i][1], cells[i][2]);
        END_OF_PASS();
    }
}
