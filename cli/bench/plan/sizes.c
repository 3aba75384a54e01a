#include "cli/bench/plan/sizes.h"

#include <math.h>
#include <sys/param.h>

enum {
    /* In multiples of the last cache. Data of BEYOND_CACHE gets next to no hits in it. */
    BEYOND_CACHE = 8,
    DRAM_DATA = 16,
    SWEEP_END = 32,
    /* A virtual machine can have far more cache than it reports. */
    SMALLEST_DRAM_DATA = 512 << 20,
};

static uint64_t last_share(const struct topology *topology, uint32_t threads)
{
    return topology->cache_count ? topology_share(topology, topology->cache_count - 1, threads) : 0;
}

/* Half of the memory stays free, for everything else that the limit covers. */
static uint64_t within_memory(uint64_t bytes, uint32_t threads, uint64_t memory_bytes)
{
    return MIN(bytes, memory_bytes / 2 / threads);
}

uint64_t size_for_level(const struct topology *topology, enum roof_level level, uint32_t threads,
                        uint64_t memory_bytes)
{
    if (level == LEVEL_DRAM) {
        uint64_t least = topology->is_declared ? 0 : SMALLEST_DRAM_DATA / threads;
        uint64_t bytes = DRAM_DATA * last_share(topology, threads);

        return within_memory(MAX(bytes, least), threads, memory_bytes);
    }
    uint64_t share = topology_share(topology, level, threads);
    uint64_t inner = level > LEVEL_L1 ? topology_share(topology, level - 1, threads) : 0;
    /* A cache hardly larger than the one inside it holds that one's victims, on top of it. */
    return share < 2 * inner ? inner + share * 3 / 4 : share * 3 / 4;
}

uint64_t size_for_sweep(const struct topology *topology, uint32_t index, uint32_t threads,
                        uint64_t memory_bytes)
{
    bool has_caches = topology->cache_count > 0;
    uint64_t first = has_caches ? topology_share(topology, LEVEL_L1, threads) : 32 << 10;
    uint64_t last = has_caches ? SWEEP_END * last_share(topology, threads) : SMALLEST_DRAM_DATA;
    double start = (double)first / 10, end = (double)within_memory(last, threads, memory_bytes);

    return (uint64_t)(start * pow(end / start, (double)index / (SWEEP_SIZES - 1)) + 1e-3);
}

enum roof_level level_holding(const struct topology *topology, uint64_t bytes, uint32_t threads)
{
    for (enum roof_level level = 0; level < topology->cache_count; level++) {
        if (bytes <= topology_share(topology, level, threads))
            return level;
    }
    return LEVEL_DRAM;
}

bool size_exceeds_caches(const struct topology *topology, uint64_t bytes, uint32_t threads)
{
    return topology->cache_count && bytes >= BEYOND_CACHE * last_share(topology, threads);
}
