#include "preload/regions/teams.h"

#include "common/base/array.h"
#include "common/base/clock.h"
#include "preload/base/settings.h"
#include "preload/engine/gate.h"
#include "preload/regions/frames.h"
#include "preload/regions/paths.h"
#include "preload/regions/pools.h"
#include "preload/threads/boundary_lock.h"
#include "preload/threads/threads.h"
#include "preload/threads/workers.h"

static struct thread *thread_in_region(void)
{
    struct thread *thread = *threads_are_measured ? current_thread : NULL;

    return thread && thread->rows.path && !settings.counters.keeps_regions_to_thread ? thread
                                                                                     : NULL;
}

bool team_prepare(struct team *team)
{
    *team = (struct team){ handoff_from(thread_in_region()), &rows_lock_token };
    return team->handoff.path != NULL;
}

struct joining {
    struct handoff handoff;
    struct earlier_work *earlier;
};

/* A task that runs inside another region, at a barrier, is no part of that one. */
static void join(void *data, size_t kind)
{
    const struct joining *joining = data;
    struct thread *thread = current_thread;
    uint64_t start_ns = 0;

    if (!*threads_are_measured)
        return;
    if (!thread || thread->whole.row) {
        start_ns = monotonic_ns();
        thread = threads_add_for_regions();
        pools_note_new_state();
    }
    if (!thread) {
        threads_note_lack_of_memory();
        return;
    }
    struct region_stack *regions = &thread->regions;
    boundary_enter(thread);
    *joining->earlier = (struct earlier_work){ thread, regions->adopted, regions->first_charged };
    path_adopt(thread, joining->handoff,
               kind == OUTLINED_TASK ? regions->depth : regions->first_charged, BY_ITSELF);
    if (start_ns)
        path_note_delay(thread, start_ns);
    boundary_leave(thread);
}

void team_join(const struct team *team, struct earlier_work *earlier)
{
    earlier->thread = NULL;
    if (team->starter != &rows_lock_token)
        gate_call(join, &(struct joining){ team->handoff, earlier }, OUTLINED_TEAM);
}

static void leave(void *data, UNUSED size_t number)
{
    const struct earlier_work *earlier = data;
    struct thread *thread = earlier->thread;

    /* It may have forked meanwhile. */
    if (!*threads_are_measured || thread != current_thread)
        return;
    boundary_enter(thread);
    path_adopt(thread, thread->stands_by ? handoff_still_open(earlier->adopted) : earlier->adopted,
               earlier->first_charged, BY_ITSELF);
    boundary_leave(thread);
    if (thread->handed_depth > thread->regions.depth)
        pools_take_back(TO_ENCLOSING_REGION);
}

void team_leave(struct earlier_work *earlier)
{
    if (earlier->thread)
        gate_call(leave, earlier, 0);
}

/* A task's data belongs to the compiler and the runtime, and has no room for its regions. So each
 * pair of code and path gets a function of its own, which knows them by its number. */
enum { WRAPPER_COUNT = 1024 };

static struct wrapper {
    outlined_code *_Atomic code; /* set last, and for good */
    uint64_t path_hash;
    enum outlined_kind kind;
    uint32_t generation;
    struct handoff handoff;
} wrappers[WRAPPER_COUNT];

__attribute__((noinline)) static intptr_t run_wrapped(intptr_t first, intptr_t second, size_t index)
{
    const struct wrapper *wrapper = &wrappers[index];
    const struct thread *thread = thread_in_region();
    struct earlier_work earlier = { .thread = NULL };

    if (wrapper->generation == workers_generation() &&
        (!thread || path_hash(thread) != wrapper->path_hash))
        gate_call(join, &(struct joining){ wrapper->handoff, &earlier }, wrapper->kind);
    intptr_t result = wrapper->code(first, second);
    team_leave(&earlier);
    return result;
}

/* These paste hexadecimal digits together. */
/* clang-format off */
#define EACH_OF_16(make, n) \
    make(n##0) make(n##1) make(n##2) make(n##3) make(n##4) make(n##5) make(n##6) make(n##7) \
    make(n##8) make(n##9) make(n##a) make(n##b) make(n##c) make(n##d) make(n##e) make(n##f)
#define EACH_OF_64(make, n, a, b, c, d) \
    EACH_OF_16(make, n##a) EACH_OF_16(make, n##b) EACH_OF_16(make, n##c) EACH_OF_16(make, n##d)
#define EACH_OF_256(make, n) \
    EACH_OF_64(make, n, 0, 1, 2, 3) EACH_OF_64(make, n, 4, 5, 6, 7) \
    EACH_OF_64(make, n, 8, 9, a, b) EACH_OF_64(make, n, c, d, e, f)
#define EACH_WRAPPER(make) \
    EACH_OF_256(make, 0x0) EACH_OF_256(make, 0x1) EACH_OF_256(make, 0x2) EACH_OF_256(make, 0x3)

#define DEFINE_WRAPPER(index) \
    static intptr_t wrapper_##index(intptr_t first, intptr_t second) \
    { \
        return run_wrapped(first, second, index); \
    }
#define RETURN_WRAPPER(index) case index: return wrapper_##index;

EACH_WRAPPER(DEFINE_WRAPPER)

/* A table of pointers would have to be relocated in every process. */
/* NOLINTNEXTLINE(readability-function-size) */
static outlined_code *wrapper_function(size_t index)
{
    switch (index) {
    EACH_WRAPPER(RETURN_WRAPPER)
    default: return NULL;
    }
}
/* clang-format on */

static bool is_wrapper_for(size_t index, const struct wrapper *wanted)
{
    if (index == WRAPPER_COUNT)
        return false;
    const struct wrapper *wrapper = &wrappers[index];
    return wrapper->code == wanted->code && wrapper->path_hash == wanted->path_hash &&
           wrapper->kind == wanted->kind && wrapper->generation == wanted->generation;
}

/* The index of the wrapper that is like `wanted`, else of a free one, else WRAPPER_COUNT. Without
 * the lock, another thread may take the free one for other code at any moment. */
static size_t find_wrapper(const struct wrapper *wanted)
{
    size_t start =
        ((uintptr_t)wanted->code + wanted->path_hash) * UINT64_C(0x9e3779b97f4a7c15) >> 40;

    for (size_t step = 0; step < WRAPPER_COUNT; step++) {
        size_t index = (start + step) % WRAPPER_COUNT;

        if (!wrappers[index].code || is_wrapper_for(index, wanted))
            return index;
    }
    return WRAPPER_COUNT;
}

static void add_wrapper(void *data, UNUSED size_t number)
{
    const struct wrapper *wanted = data;

    workers_lock();
    size_t index = find_wrapper(wanted);
    if (index == WRAPPER_COUNT) {
        pools_report_doubt(wanted->handoff, NULL, DOUBT_TOO_MANY_TASKS);
    } else if (!wrappers[index].code) {
        wrappers[index].kind = wanted->kind;
        wrappers[index].path_hash = wanted->path_hash;
        wrappers[index].generation = wanted->generation;
        wrappers[index].handoff = wanted->handoff;
        wrappers[index].code = wanted->code;
    }
    workers_unlock();
}

outlined_code *team_wrap(outlined_code *code, enum outlined_kind kind)
{
    struct thread *thread = thread_in_region();

    if (!thread || !code)
        return code;
    struct wrapper wanted = { code, path_hash(thread), kind, workers_generation(),
                              handoff_from(thread) };
    size_t index = find_wrapper(&wanted);
    if (!is_wrapper_for(index, &wanted)) {
        gate_call(add_wrapper, &wanted, 0);
        index = find_wrapper(&wanted);
    }
    return is_wrapper_for(index, &wanted) ? wrapper_function(index) : code;
}
