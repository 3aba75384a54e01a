#include "preload/engine/x86_64/mapping.h"

#include <sys/auxv.h>
#include <sys/param.h>

#include "preload/base/memory.h"
#include "preload/code/modules.h"
#include "preload/engine/x86_64/access_log.h"
#include "preload/engine/x86_64/entry.h"
#include "preload/engine/x86_64/stubs.h"

enum {
    /* One run of a C compiler fills two thirds of the largest. */
    FIRST_THREAD_SCALE = 16,
    OTHER_THREAD_SCALE = 4,
    SMALLEST_SCALE = 1,
    SPACE_NEAR_EXECUTABLE = 1600 << 20,
    LONGEST_CROSSING_NS = 500,
};

#define ADDRESS_SPACE_PER_SCALE ((size_t)CACHE_TABLES_SIZE + COUNTER_TABLES_SIZE + CODE_SIZE)

static _Atomic uint64_t space_taken;

/* Within 2 GB of the executable, its RIP-relative operands need no extra instructions. The space
 * below a position-independent one is free; a fixed one is low, and its heap grows from it. */
static void *preferred_address(size_t size)
{
    const uintptr_t top_of_low_memory = 0x7f000000;
    uintptr_t executable = getauxval(AT_PHDR) & ~(uintptr_t)0x1fffff;
    uintptr_t top = executable > top_of_low_memory ? executable : top_of_low_memory;
    uint64_t room = roundup(size, 1 << 20), distance = atomic_fetch_add(&space_taken, room) + room;

    return distance <= SPACE_NEAR_EXECUTABLE ? (void *)(top - distance) : NULL;
}

static struct engine *map_engine(unsigned scale)
{
    size_t size = scale * ADDRESS_SPACE_PER_SCALE + sizeof(struct engine);
    struct engine *engine = memory_reserve(preferred_address(size), size);

    if (!engine)
        return NULL;
    struct table_space space = { scale, (uintptr_t)(engine + 1) };
    cache_place_tables(&engine->cache, &space);
    counters_place_tables(&engine->counters, &space);
    if (cache_map(&engine->cache, (void *)space.next) != 0 || access_log_open(engine) != 0) {
        memory_release(engine, size);
        return NULL;
    }
    memory_keep_from_children(engine + 1, size - sizeof(*engine));
    return engine;
}

/* Under a limit on address space, most of that must stay the program's. 0 if none fits. */
static unsigned choose_scale(void)
{
    struct rlimit limit;
    unsigned scale = engines_exist() ? OTHER_THREAD_SCALE : FIRST_THREAD_SCALE;

    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return scale;
    while (scale > SMALLEST_SCALE &&
           scale * ADDRESS_SPACE_PER_SCALE > limit.rlim_cur / (engines_exist() ? 256 : 16))
        scale /= 2;
    return scale * ADDRESS_SPACE_PER_SCALE <= limit.rlim_cur / 8 ? scale : 0;
}

struct engine *engine_new(void)
{
    unsigned scale = choose_scale();
    struct engine *engine = scale ? map_engine(scale) : NULL;

    if (!engine && scale > SMALLEST_SCALE)
        engine = map_engine(SMALLEST_SCALE);
    if (!engine)
        return NULL;
    /* A forked child has no cache, and finds the thread outside any region. */
    madvise(engine, sizeof(*engine), MADV_WIPEONFORK);
    engine->dispatcher = dbi_switch;
    engine->dispatcher_stack = engine->stack + sizeof(engine->stack);
    engine->all_signals = ~(kernel_sigset)0;
    engine->generation = modules_generation();
    engine->crossing_ns = LONGEST_CROSSING_NS;
    counters_reset(&engine->counters);
    stubs_emit(engine);

    engine_list(engine);
    return engine;
}
