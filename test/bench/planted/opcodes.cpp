/* Applies operations of random kinds through a switch. The cure groups them by kind. */
#include <algorithm>
#include <array>

#include "planted.h"

static std::array<uint8_t, 100000> kinds;
std::array<uint64_t, 6> totals;

void setup()
{
    std::generate(kinds.begin(), kinds.end(), [] { return (next_random() >> 16) % totals.size(); });
#ifdef CURED
    std::sort(kinds.begin(), kinds.end());
#endif
}

void kernel()
{
    for (uint64_t pass = 0; pass < 10; pass++) {
        for (uint8_t kind : kinds) {
            switch (kind) {
            case 0:
                totals[0] += pass;
                break;
            case 1:
                totals[1] ^= pass;
                break;
            case 2:
                totals[2] -= pass;
                break;
            case 3:
                totals[3] |= pass;
                break;
            case 4:
                totals[4] &= pass;
                break;
            default:
                totals[5]++;
            }
        }
    }
}
