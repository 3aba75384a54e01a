#include "preload/engine/cache.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "preload/base/kernel.h"
#include "preload/base/memory.h"

/* Generous bounds on what two of the program's instructions become. */
enum { CODE_PER_STEP_MAX = 1536, STATE_MAPS_PER_STEP_MAX = 48 };

void cache_place_tables(struct cache *cache, struct table_space *space)
{
    cache->scale = space->scale;
    cache->state_maps = table_space_take(space, STATE_MAP_CAPACITY * sizeof(struct state_map));
    cache->links = table_space_take(space, LINK_CAPACITY * sizeof(struct fragment_link));
    cache->side_traces = table_space_take(space, SIDE_TRACE_CAPACITY * sizeof(struct side_trace));
    cache->fragment_buckets = table_space_take(space, FRAGMENT_BUCKETS * sizeof(uint32_t));
    cache->fragments = table_space_take(space, FRAGMENT_CAPACITY * sizeof(struct fragment));
    cache->literals = table_space_take(space, LITERAL_CAPACITY * sizeof(uint64_t));
}

/* No page ever gains the right to execute, which hardened systems refuse. */
int cache_map(struct cache *cache, void *address)
{
    size_t size = (size_t)CODE_SIZE * cache->scale;

    if (!memory_map(address, size, PROT_READ | PROT_EXEC,
                    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1))
        return -ENOMEM;
    void *alias = memory_map_again(address, size);
    if (!alias)
        return -ENOMEM;
    memory_keep_from_children(alias, size);
    cache->code = (struct assembler){ .writable = alias, .executable = address };
    return 0;
}

bool cache_has_room(const struct cache *cache)
{
    return cache->code.offset + TRACE_STEPS_MAX * CODE_PER_STEP_MAX <= CODE_SIZE * cache->scale &&
           cache->state_map_count + TRACE_STEPS_MAX * STATE_MAPS_PER_STEP_MAX <=
               STATE_MAP_CAPACITY * cache->scale &&
           cache->literal_count + 2 * TRACE_STEPS_MAX <= LITERAL_CAPACITY * cache->scale &&
           cache->fragment_count < FRAGMENT_CAPACITY * cache->scale;
}

void cache_forget_branches(struct cache *cache)
{
    /* The kernel refuses this for locked memory. */
    if (KERNEL_CALL(SYS_madvise, cache->branch_tables, sizeof(cache->branch_tables),
                    MADV_DONTNEED) == 0)
        return;
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        for (size_t i = 0; i < BRANCH_TABLE_SIZE; i++)
            __atomic_store_n(&cache->branch_tables[mode][i], 0, __ATOMIC_RELAXED);
    }
}

void cache_forget_windows(struct cache *cache)
{
    for (size_t i = 0; i < cache->fragment_count; i++) {
        if (mode_is_in_window(cache->fragments[i].mode))
            cache->fragments[i].mode = MODE_COUNT;
    }
    for (enum mode mode = MODE_OBSERVED; mode < MODE_COUNT; mode++)
        memory_clear(cache->branch_tables[mode], sizeof(cache->branch_tables[mode]));
}

void cache_flush(struct cache *cache)
{
    cache->code.offset = cache->stubs_size;
    cache->state_map_count = cache->stub_state_map_count;
    cache->fragment_count = cache->link_count = cache->side_trace_count = cache->literal_count = 0;
    memory_clear(cache->fragment_buckets, sizeof(uint32_t) * FRAGMENT_BUCKETS * cache->scale);
    cache_forget_branches(cache);
}

/* Code that runs together lies together, so its buckets do too, and are in the CPU's caches. */
static uint32_t *bucket_of(struct cache *cache, uintptr_t pc)
{
    enum { CODE_BYTES_PER_BUCKET = 16 };

    return &cache->fragment_buckets[pc / CODE_BYTES_PER_BUCKET &
                                    (FRAGMENT_BUCKETS * cache->scale - 1)];
}

struct fragment *cache_find(struct cache *cache, uintptr_t pc, enum mode mode)
{
    for (uint32_t link = *bucket_of(cache, pc); link; link = cache->fragments[link - 1].next) {
        struct fragment *fragment = &cache->fragments[link - 1];

        if (fragment->pc == pc && fragment->mode == mode)
            return fragment;
    }
    return NULL;
}

struct fragment *cache_add(struct cache *cache, uintptr_t pc, enum mode mode)
{
    struct fragment *fragment = &cache->fragments[cache->fragment_count++];
    uint32_t *bucket = bucket_of(cache, pc);

    *fragment =
        (struct fragment){ .pc = pc, .mode = mode, .offset = cache->code.offset, .next = *bucket };
    *bucket = cache->fragment_count;
    return fragment;
}

struct fragment *cache_add_side_trace(struct cache *cache, uintptr_t pc, enum mode mode,
                                      struct side_trace side_trace)
{
    struct fragment *fragment = &cache->fragments[cache->fragment_count++];

    cache->side_traces[cache->side_trace_count++] = side_trace;
    *fragment = (struct fragment){
        .pc = pc, .mode = mode, .is_cold = true, .side_trace = cache->side_trace_count
    };
    return fragment;
}

/* A link that there is no room to note goes through the old entry. */
void cache_link(struct cache *cache, uint32_t jump, struct fragment *fragment)
{
    assembler_link(&cache->code, jump, fragment->offset);
    if (!fragment->is_cold || cache->link_count == LINK_CAPACITY * cache->scale)
        return;
    cache->links[cache->link_count++] = (struct fragment_link){ jump, fragment->first_link };
    fragment->first_link = cache->link_count;
}

void cache_move_links(struct cache *cache, struct fragment *fragment)
{
    for (uint32_t link = fragment->first_link; link; link = cache->links[link - 1].next)
        assembler_link(&cache->code, cache->links[link - 1].jump, fragment->offset);
}

const uint64_t *cache_literal(struct cache *cache, uint64_t value)
{
    cache->literals[cache->literal_count] = value;
    return &cache->literals[cache->literal_count++];
}

/* The count rises last, since another thread may be looking up a sample. */
void cache_add_state_map(struct cache *cache, struct state_map map)
{
    uint32_t index = cache->state_map_count;

    map.offset = cache->code.offset;
    if (index > 0 && cache->state_maps[index - 1].offset == map.offset)
        index--;
    cache->state_maps[index] = map;
    __atomic_store_n(&cache->state_map_count, index + 1, __ATOMIC_RELEASE);
}

const struct state_map *cache_state_map_at(const struct cache *cache, uint32_t offset)
{
    uint32_t low = 0, high = cache->state_map_count;

    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;

        if (cache->state_maps[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return &cache->state_maps[low];
}
