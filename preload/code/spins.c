/* A spin is a short cycle of blocks, not always a whole loop: a thread pool's loop often has a rare
 * path on which it goes to sleep. The cycle goes through a block that yields, or is a single block
 * that polls. */
#include "preload/code/spins.h"

enum { CYCLE_BLOCKS_MAX = 6, CYCLE_BYTES_MAX = 256, POLLING_BLOCK_BYTES_MAX = 32, VISITS_MAX = 64 };

struct search {
    struct loop_finder *finder;
    uintptr_t end;
    uint32_t blocks[CYCLE_BLOCKS_MAX];
    struct code_range ranges[CYCLE_BLOCKS_MAX];
    size_t count, count_max, bytes_max, visits;
};

static struct code_range range_of(const struct search *search, uint32_t block)
{
    const struct loop_finder *finder = search->finder;
    bool is_last = block == finder->block_count;

    return (struct code_range){ finder->start + finder->blocks[block].start,
                                is_last ? search->end
                                        : finder->start + finder->blocks[block + 1].start };
}

static void note_if_spin(const struct search *search)
{
    struct loop_finder *finder = search->finder;

    if (!finder->reader->only_waits(finder->module, search->ranges, search->count))
        return;
    for (size_t i = 0; i < search->count; i++)
        finder->blocks[search->blocks[i]].spin = search->blocks[0];
}

static bool is_on_path(const struct search *search, uint32_t block)
{
    for (size_t i = 0; i < search->count; i++) {
        if (search->blocks[i] == block)
            return true;
    }
    return false;
}

static void extend_path(struct search *search, uint32_t block, size_t bytes)
{
    const struct loop_finder *finder = search->finder;
    struct code_range range = range_of(search, block);

    bytes += range.end - range.start;
    if (search->count == search->count_max || bytes > search->bytes_max ||
        search->visits++ >= VISITS_MAX)
        return;
    search->blocks[search->count] = block;
    search->ranges[search->count++] = range;
    for (uint32_t edge = finder->blocks[block].first_out; edge;
         edge = finder->edges[edge].next_out) {
        uint32_t next = finder->edges[edge].to;

        if (next == search->blocks[0])
            note_if_spin(search);
        else if (!is_on_path(search, next))
            extend_path(search, next, bytes);
    }
    search->count--;
}

void spins_find(struct loop_finder *finder, uintptr_t end)
{
    for (uint32_t block = 1; block <= finder->block_count; block++) {
        bool yields = finder->blocks[block].yields;
        struct search search = { .finder = finder,
                                 .end = end,
                                 .count_max = yields ? CYCLE_BLOCKS_MAX : 1,
                                 .bytes_max = yields ? CYCLE_BYTES_MAX : POLLING_BLOCK_BYTES_MAX };

        if (yields || finder->blocks[block].is_head)
            extend_path(&search, block, 0);
    }
}
