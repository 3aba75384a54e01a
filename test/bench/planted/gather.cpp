/* Reads a table of 256 MiB at random indices. The cure sorts them. */
#include <algorithm>
#include <vector>

#include "planted.h"

constexpr size_t TABLE_SIZE = 1 << 25, READS = 1 << 22;

static double *table, *gathered;
static std::vector<uint32_t> *indices;

void setup()
{
    table = new_doubles(TABLE_SIZE);
    gathered = new_doubles(READS);
    indices = new std::vector<uint32_t>(READS);
    std::generate(indices->begin(), indices->end(), [] { return next_random() % TABLE_SIZE; });
#ifdef CURED
    std::sort(indices->begin(), indices->end());
#endif
}

void kernel()
{
    std::transform(indices->begin(), indices->end(), gathered,
                   [](uint32_t i) { return 2 * table[i]; });
}
