#include "preload/dbi/engine.h"

#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "preload/dbi/entry.h"
#include "preload/dbi/lane.h"
#include "preload/dbi/modules.h"
#include "preload/dbi/simulation/log.h"
#include "preload/dbi/stubs.h"
#include "preload/dbi/syscalls.h"

enum {
    /* One run of a C compiler fills two thirds of the largest. */
    FIRST_THREAD_SCALE = 16,
    OTHER_THREAD_SCALE = 4,
    SMALLEST_SCALE = 2,
    SPACE_NEAR_EXECUTABLE = 1600 << 20,
    LONGEST_CROSSING_NS = 500,
    /* What a dispatch leaves in the time: saving registers, and cold caches afterwards. */
    OVERHEAD_DISPATCH_PS = 400000,
};

#define ADDRESS_SPACE_PER_SCALE ((size_t)CACHE_TABLES_SIZE + COUNTER_TABLES_SIZE + CODE_SIZE)

THREAD_LOCAL struct engine *dbi_engine;

static struct engine *_Atomic engines;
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
    struct engine *engine = reserve_pages(preferred_address(size), size, PROT_READ | PROT_WRITE);

    if (!engine)
        return NULL;
    struct table_space space = { scale, (uintptr_t)(engine + 1) };
    cache_place_tables(&engine->cache, &space);
    counters_place_tables(&engine->counters, &space);
    if (!cache_map(&engine->cache, (void *)space.next) || !access_log_open(engine)) {
        munmap(engine, size);
        return NULL;
    }
    madvise(engine + 1, size - sizeof(*engine), MADV_DONTFORK);
    return engine;
}

/* Under a limit on address space, most of that must stay the program's. 0 if none fits. */
static unsigned choose_scale(void)
{
    struct rlimit limit;
    unsigned scale = engines ? OTHER_THREAD_SCALE : FIRST_THREAD_SCALE;

    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return scale;
    while (scale > SMALLEST_SCALE &&
           scale * ADDRESS_SPACE_PER_SCALE > limit.rlim_cur / (engines ? 256 : 16))
        scale /= 2;
    return scale * ADDRESS_SPACE_PER_SCALE <= limit.rlim_cur / 4 ? scale : 0;
}

static struct engine *engine_new(void)
{
    unsigned scale = choose_scale();
    struct engine *engine = scale ? map_engine(scale) ?: map_engine(SMALLEST_SCALE) : NULL;

    if (!engine)
        return NULL;
    /* A forked child has no cache, and finds the thread outside any region. */
    madvise(engine, sizeof(*engine), MADV_WIPEONFORK);
    engine->dispatcher = dbi_switch;
    engine->dispatcher_stack = engine->stack + sizeof(engine->stack);
    engine->all_signals = ~(kernel_sigset)0;
    engine->generation = modules_generation();
    engine->crossing_ns = LONGEST_CROSSING_NS;
    engine->in_use = true;
    syscalls_fill_filter(engine->syscall_filter, true);
    counters_reset(&engine->counters);
    stubs_write(engine);

    engine->next = engines;
    while (!atomic_compare_exchange_weak(&engines, &engine->next, engine))
        continue;
    return engine;
}

struct engine *engine_acquire(void)
{
    for (struct engine *engine = engines; engine; engine = engine->next) {
        if (!atomic_exchange(&engine->in_use, true))
            return engine;
    }
    return engine_new();
}

void engine_leave(struct engine *engine)
{
    engine->state = STATE_OUTSIDE;
    engine->in_region = engine->translating = false;
    engine_end_native_stretch(engine, monotonic_ns());
}

void engine_release(struct engine *engine)
{
    engine_leave(engine);
    engine->in_use = false;
}

void engine_attach(struct engine *engine, struct lane *lane)
{
    engine_flush(engine);
    engine->lane = lane;
    engine->counters.accounts = &lane->accounts;
    syscalls_fill_filter(engine->syscall_filter, false);
}

void engine_charge(struct engine *engine, charge_id price, uint64_t times)
{
    lane_lock(engine->lane);
    counters_charge(&engine->counters, price, times);
    lane_unlock(engine->lane);
}

void engine_fill_times(const struct engine *engine, uint64_t now_ns, struct reading *reading)
{
    uint64_t native_since_ns = engine->native_since_ns;

    reading->time_ns = now_ns - engine->stalled_ns;
    reading->overhead_ps += engine->dispatches * OVERHEAD_DISPATCH_PS;
    reading->uncounted_ns = engine->uncounted_ns;
    if (native_since_ns && native_since_ns < now_ns)
        reading->uncounted_ns += now_ns - native_since_ns;
}

void engine_end_native_stretch(struct engine *engine, uint64_t now_ns)
{
    uint64_t since_ns = engine->native_since_ns;

    engine->native_since_ns = 0;
    if (since_ns && since_ns < now_ns)
        engine->uncounted_ns += now_ns - since_ns;
}

void engine_flush(struct engine *engine)
{
    engine->generation = modules_generation();
    lane_lock(engine->lane);
    if (engine->lane)
        lane_collect(engine->lane);
    counters_reset(&engine->counters);
    cache_flush(&engine->cache);
    lane_unlock(engine->lane);
}

void engines_interrupt(void)
{
    for (struct engine *engine = engines; engine; engine = engine->next)
        cache_forget_branches(&engine->cache);
}

void engines_forget_parent(void)
{
    dbi_engine = NULL;
    engines = NULL;
}
