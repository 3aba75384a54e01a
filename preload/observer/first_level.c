#include "preload/observer/first_level.h"

#include <string.h>
#include <sys/param.h>

void first_level_reset(struct first_level *cache, uint64_t size_bytes)
{
    memset(cache, 0, sizeof(*cache));
    cache->hardware_ways =
        (uint32_t)MAX(MIN(size_bytes / LINE_BYTES / HARDWARE_SETS, HARDWARE_WAYS_MAX), 1);
    cache->hashed_sets = cache->hardware_ways * HARDWARE_SETS / HASHED_WAYS;
}

/* A set is kept in the order of use. */
bool first_level_hardware_hits(struct first_level *cache, uint32_t line)
{
    uint32_t *set = cache->hardware_lines[line % HARDWARE_SETS];
    uint32_t displaced = line;

    for (size_t way = 0; way < cache->hardware_ways; way++) {
        uint32_t found = set[way];

        set[way] = displaced;
        if (found == line)
            return true;
        displaced = found;
    }
    return false;
}

/* The golden ratio spreads any run of evenly spaced lines nearly evenly. */
static size_t first_way(const struct first_level *cache, uint32_t line)
{
    return ((uint64_t)(line * 0x9e3779b9U) * cache->hashed_sets >> 32) * HASHED_WAYS;
}

struct resident_line *first_level_touch(struct first_level *cache, uint32_t line, uint32_t use,
                                        bool *hits)
{
    size_t first = first_way(cache, line), chosen = first;

    *hits = false;
    for (size_t way = first; way < first + HASHED_WAYS && !*hits; way++) {
        *hits = cache->hashed_lines[way] == line;
        if (*hits || cache->last_uses[way] < cache->last_uses[chosen])
            chosen = way;
    }
    cache->hashed_lines[chosen] = line;
    cache->last_uses[chosen] = use;
    return &cache->residents[chosen];
}

uint32_t first_level_last_use(const struct first_level *cache, uint32_t line)
{
    size_t first = first_way(cache, line);

    for (size_t way = first; way < first + HASHED_WAYS; way++) {
        if (cache->hashed_lines[way] == line)
            return cache->last_uses[way];
    }
    return 0;
}
