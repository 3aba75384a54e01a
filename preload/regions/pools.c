#include "preload/regions/pools.h"

#include <unistd.h>

#include "common/base/clock.h"
#include "preload/base/proc.h"
#include "preload/base/seccomp.h"
#include "preload/base/settings.h"
#include "preload/code/imports.h"
#include "preload/code/modules.h"
#include "preload/engine/gate.h"
#include "preload/regions/frames.h"
#include "preload/regions/paths.h"
#include "preload/threads/threads.h"

enum { POOL_CAPACITY = 1024, POOL_WAYS = 4, CALLER_CAPACITY = 127, SETTLINGS_MAX = 8 };

/* A new thread that has used this much CPU time is at work, and not on its way to a wait. */
#define STARTING_CPU_NS (8 * NS_PER_MS)
#define SETTLING_NS NS_PER_S
#define NEGLIGIBLE_CPU_NS (NS_PER_MS / 10)

/* workers_lock guards them. Hooks read them without it, to see if there is anything to do. */
struct pool {
    const void *key; /* the address at which its members wait; a library's has its own */
    uint32_t generation;
    struct handoff handoff;
    const void *giver; /* its rows_lock_token */
    uint32_t giver_order;
    bool is_outstanding; /* nothing has shown yet that the work is done */
    bool is_lock;        /* those that wait there also wake each other, so it passes no work */
};

static struct pool pools[POOL_CAPACITY], library_pools[LIBRARY_POOL_COUNT];
static THREAD_LOCAL const void *last_waited_at;
static THREAD_LOCAL uint64_t unseen_until_ns; /* by the thread's clock, or 0 */
static uint32_t process_id;

bool pools_want_workers(void)
{
    return *threads_are_measured && !settings.counters.ignores_regions &&
           !settings.counters.keeps_regions_to_thread && !process_is_sandboxed;
}

/* A program that has no regions is spared the cost. */
static bool are_followed(void)
{
    return workers_count() > 0 && pools_want_workers() &&
           (imports_use_region_hooks() || !threads_count_whole());
}

static struct pool *first_way(const void *key)
{
    return &pools[((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 40) %
                  (POOL_CAPACITY / POOL_WAYS) * POOL_WAYS];
}

static struct pool *find_pool(const void *key)
{
    struct pool *ways = first_way(key);

    for (struct pool *pool = ways; key && pool < ways + POOL_WAYS; pool++) {
        if (pool->key == key && pool->generation == workers_generation())
            return pool;
    }
    return NULL;
}

static bool has_members(const struct pool *pool, bool only_awake)
{
    for (struct worker_thread *worker = NULL; (worker = workers_next(worker));) {
        if (worker->pool == pool->key && worker->thread && !(only_awake && worker->is_asleep))
            return true;
    }
    return false;
}

/* A program may wait at a new address for each job, so pools without members make way. */
static struct pool *add_pool(const void *key)
{
    static unsigned turn;
    struct pool *ways = first_way(key), *pool = ways;

    while (pool < ways + POOL_WAYS && pool->key && pool->generation == workers_generation())
        pool++;
    for (unsigned tried = 0; pool == ways + POOL_WAYS; tried++) {
        struct pool *candidate = &ways[turn++ % POOL_WAYS];

        if (tried == POOL_WAYS || !has_members(candidate, false))
            pool = candidate;
    }
    *pool = (struct pool){ .key = key, .generation = workers_generation() };
    return pool;
}

static struct pool *pool_of_library(enum library_pool library)
{
    struct pool *pool = &library_pools[library];

    if (!pool->key || pool->generation != workers_generation())
        *pool = (struct pool){ .key = pool, .generation = workers_generation() };
    return pool;
}

/* Thread ids rise. Those that wrapped around fall below the process's, and so come last. */
static uint32_t own_order(void)
{
    return current_worker ? (uint32_t)current_worker->id - process_id : 0;
}

void pools_report_doubt(struct handoff handoff, const struct ledger_row *other, enum doubt doubt)
{
    static const char *const reasons[] = {
        [DOUBT_SHARED_POOL] = "its pool of threads had other work at the same time; wait for that "
                              "work first, or begin regions in the pool's jobs",
        [DOUBT_UNSEEN_START] = "a thread took work from it before it had ever waited for any; give "
                               "the pool some work before the region",
        [DOUBT_TOO_MANY_TASKS] = "the program has too many kinds of OpenMP task in too many "
                                 "regions; use fewer region names",
    };

    for (struct ledger_row *row = handoff.path; row; row = ledger_row_at(row->parent_offset)) {
        if (row->incomplete || path_has_name(other, row->name))
            continue;
        ledger_add_notice(NOTICE_OTHER_THREADS_BUSY, row->name, strlen(row->name), reasons[doubt]);
        if (threads_lock_in_time(handoff.owner) != 0)
            return;
        mark_incomplete(row);
        rows_unlock(&handoff.owner->rows);
    }
}

/* With workers_lock, for a worker that stands by. */
static void assign(struct worker_thread *worker, struct handoff handoff)
{
    struct thread *thread = worker->thread;

    if (handoff.owner == thread)
        return;
    if (handoff.owner && handoff.owner->handed_depth < MAX(handoff.depth, 1))
        handoff.owner->handed_depth = MAX(handoff.depth, 1);
    handoff = handoff_still_open(handoff);
    if ((handoff.path || thread->regions.adopted.path) && threads_lock_in_time(thread) == 0) {
        path_adopt(thread, handoff, thread->regions.first_charged,
                   worker == current_worker ? BY_ITSELF : BY_OTHER_THREAD);
        rows_unlock(&thread->rows);
    }
    /* One that is awake for no region may spin, and so get work without being woken. */
    worker_set_explained(worker,
                         worker->kind != WORKER_OF_PROGRAM || worker->is_asleep || handoff.path);
}

static THREAD_LOCAL struct handoff adopted_at_end;

static void stop_standing_by(void)
{
    struct worker_thread *worker = current_worker;

    if (!worker || !worker->thread)
        return;
    workers_lock();
    bool was_explained = worker->is_explained;
    adopted_at_end = worker->thread->regions.adopted;
    assign(worker, (struct handoff){ 0 });
    worker_set_explained(worker, was_explained);
    worker->thread = NULL;
    workers_unlock();
}

/* Takes workers_lock, and makes the calling worker stand by. Returns whether it does; if so, the
 * caller assigns it and calls finish_joining. */
static bool begin_joining(uint64_t *start_ns)
{
    struct worker_thread *worker = current_worker;

    *start_ns = current_thread ? 0 : monotonic_ns();
    struct thread *thread = worker->thread ? worker->thread : threads_stand_by();
    if (!thread) {
        if (!threads_count_whole())
            threads_note_lack_of_memory();
        return false;
    }
    thread->before_end = stop_standing_by;
    workers_lock();
    worker->thread = thread;
    worker->is_asleep = false;
    return true;
}

static void finish_joining(uint64_t start_ns)
{
    struct thread *thread = current_thread;

    workers_unlock();
    if (!start_ns)
        return;
    rows_lock(&thread->rows);
    path_note_delay(thread, start_ns);
    rows_unlock(&thread->rows);
}

void pools_note_new_state(void)
{
    struct worker_thread *worker = current_worker;
    uint64_t start_ns;

    if (!worker)
        return;
    worker->creator = NULL;
    if (!worker->thread && (worker->pool || adopted_at_end.path) && begin_joining(&start_ns)) {
        assign(worker, adopted_at_end);
        finish_joining(start_ns);
    }
}

void pools_prepare_worker(struct worker_thread *worker)
{
    worker->birth = handoff_from(current_thread);
    worker->creator = worker->birth.path ? NULL : &rows_lock_token;
}

void pools_begin_worker(void)
{
    struct worker_thread *worker = current_worker;
    const struct thread_start *start = &worker->start;
    struct module module = { .kind = MODULE_GENERATED };
    uint64_t start_ns;

    process_id = (uint32_t)ledger_header()->process.pid;
    modules_find(start->posix ? (uintptr_t)start->posix : (uintptr_t)start->c11, &module);
    enum library_pool library = module_pool(&module);
    workers_lock();
    if (module.kind == MODULE_WAITING && ARCH_FORWARDS_CALLS)
        worker->kind = WORKER_OF_RUNTIME;
    else if (library != NO_LIBRARY_POOL)
        worker->kind = WORKER_OF_LIBRARY;
    worker->is_explained = worker->kind != WORKER_OF_PROGRAM || worker->birth.path;
    workers_unlock();
    if (worker->kind == WORKER_OF_LIBRARY && begin_joining(&start_ns)) {
        const struct pool *pool = pool_of_library(library);

        worker->pool = pool->key;
        assign(worker, pool->handoff);
        finish_joining(start_ns);
    } else if (worker->kind == WORKER_OF_PROGRAM && worker->birth.path &&
               begin_joining(&start_ns)) {
        assign(worker, worker->birth);
        finish_joining(start_ns);
    }
    if (worker->kind != WORKER_OF_PROGRAM)
        worker->creator = NULL;
    else if (!process_is_sandboxed)
        unseen_until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static bool any_is_starting(void)
{
    for (struct worker_thread *worker = NULL; (worker = workers_next(worker));) {
        pid_t id = worker->id;

        if (worker->creator != &rows_lock_token)
            continue;
        if (!id || (clock_ns(thread_cpu_clock(id)) < STARTING_CPU_NS && proc_thread_is_awake(id)))
            return true;
        worker->creator = NULL;
    }
    return false;
}

static void leave_out_since(uint64_t start_ns)
{
    struct thread *thread = current_thread;

    if (!thread)
        return;
    rows_lock(&thread->rows);
    thread_stall_since(thread, MAX(start_ns, thread->times.checkpoint_end_ns));
    rows_unlock(&thread->rows);
}

void pools_let_new_threads_settle(void)
{
    static _Atomic unsigned settlings;
    const struct timespec pause = { .tv_nsec = 100000 };

    if (settlings >= SETTLINGS_MAX || !are_followed() || !any_is_starting())
        return;
    settlings++;
    uint64_t start_ns = monotonic_ns();
    while (any_is_starting() && monotonic_ns() - start_ns < SETTLING_NS)
        KERNEL_CALL(SYS_nanosleep, &pause, NULL);
    for (struct worker_thread *worker = NULL; (worker = workers_next(worker));) {
        if (worker->creator == &rows_lock_token)
            worker->creator = NULL;
    }
    leave_out_since(start_ns);
}

void pools_take_back(enum taking_back destination)
{
    struct thread *thread = current_thread;
    uint64_t start_ns = monotonic_ns();

    workers_lock();
    thread->handed_depth = 0;
    for (struct worker_thread *worker = NULL; (worker = workers_next(worker));) {
        if (!worker->thread || worker->thread->regions.adopted.owner != thread)
            continue;
        struct handoff handoff = worker->thread->regions.adopted;
        handoff.depth = MIN(handoff.depth, thread->regions.depth);
        assign(worker, destination == TO_PRESENT_PATH ? handoff_from(thread) : handoff);
    }
    if (!thread->rows.path)
        thread->handed_depth = 0;
    workers_unlock();
    leave_out_since(start_ns);
}

static bool is_given_already(const struct pool *pool)
{
    struct handoff handoff = handoff_from(current_thread);

    return pool->giver == &rows_lock_token && pool->handoff.path == handoff.path &&
           pool->handoff.begun_ns == handoff.begun_ns;
}

/* With workers_lock. */
static void give(struct pool *pool, bool is_outstanding)
{
    struct handoff handoff = handoff_from(current_thread);

    if (pool->is_outstanding && has_members(pool, true)) {
        pools_report_doubt(handoff, pool->handoff.path, DOUBT_SHARED_POOL);
        pools_report_doubt(handoff_still_open(pool->handoff), handoff.path, DOUBT_SHARED_POOL);
    }
    pool->handoff = handoff;
    pool->giver = &rows_lock_token;
    pool->giver_order = own_order();
    pool->is_outstanding = is_outstanding;
    uint64_t start_ns = 0;
    for (struct worker_thread *worker = NULL; (worker = workers_next(worker));) {
        if (worker->pool != pool->key || !worker->thread || worker->is_asleep ||
            worker == current_worker)
            continue;
        start_ns = start_ns ? start_ns : monotonic_ns();
        assign(worker, handoff);
    }
    if (start_ns)
        leave_out_since(start_ns);
}

static void give_to_library(UNUSED void *data, size_t library)
{
    const struct worker_thread *worker = current_worker;

    workers_lock();
    struct pool *pool = pool_of_library((enum library_pool)library);
    if (worker && worker->pool == pool->key)
        pools_report_doubt(handoff_from(current_thread), pool->handoff.path, DOUBT_SHARED_POOL);
    else
        give(pool, true);
    workers_unlock();
}

/* A member passes work on within its pool, which matters only from a region of its own. */
void pools_give_to_library(enum library_pool library)
{
    struct pool *pool = &library_pools[library];
    const struct thread *thread = current_thread;

    if (!pools_want_workers())
        return;
    if (current_worker && current_worker->pool == pool) {
        if (thread && thread->regions.depth > 0)
            gate_call(give_to_library, NULL, library);
    } else if (pool->generation != workers_generation() || !is_given_already(pool)) {
        gate_call(give_to_library, NULL, library);
    } else if (!pool->is_outstanding) {
        pool->is_outstanding = true;
    }
}

void pools_library_is_done(enum library_pool library)
{
    if (library_pools[library].giver == &rows_lock_token)
        library_pools[library].is_outstanding = false;
}

/* Each has a caller's address, and in its top bit whether that is in MPI or OpenMP. */
static _Atomic uintptr_t callers[CALLER_CAPACITY];
#define OF_RUNTIME (UINTPTR_MAX - UINTPTR_MAX / 2)

static void classify_caller(UNUSED void *data, size_t caller)
{
    struct module module;
    bool is_runtime = modules_find(caller, &module) == 0 && module.kind == MODULE_WAITING;

    callers[caller % CALLER_CAPACITY] = is_runtime ? caller | OF_RUNTIME : caller;
}

/* The engine would count libc's work for such a caller, once it had been through the gate. */
static bool is_of_runtime(const void *caller)
{
    uintptr_t address = (uintptr_t)caller;

    if ((callers[address % CALLER_CAPACITY] & ~OF_RUNTIME) != address)
        gate_call(classify_caller, NULL, address);
    return callers[address % CALLER_CAPACITY] == (address | OF_RUNTIME);
}

static void wake(void *address, size_t waking)
{
    struct worker_thread *worker = current_worker;
    bool is_own = worker && worker->pool == address;

    workers_lock();
    struct pool *pool = find_pool(address);
    if (!pool)
        pool = add_pool(address);
    pool->is_lock |= waking == WAKES_ONE && (is_own || address == last_waited_at);
    if (pool->is_lock && is_own) {
        worker->pool = NULL;
        if (worker->thread)
            assign(worker, worker->birth);
    }
    bool yields = waking == MEETS_ALL && pool->giver && pool->giver_order < own_order();
    if (!pool->is_lock && !is_own && !yields)
        give(pool, waking != MEETS_ALL);
    workers_unlock();
}

void pools_before_waking(const void *address, enum waking waking, const void *caller)
{
    const struct worker_thread *worker = current_worker;

    if (!are_followed() || (worker && worker->kind == WORKER_OF_LIBRARY) || is_of_runtime(caller))
        return;
    /* A member that wakes anyone is taken to report that the work is done. */
    struct pool *own = worker ? find_pool(worker->pool) : NULL, *pool = find_pool(address);
    if (own)
        own->is_outstanding = false;
    bool may_be_lock = waking == WAKES_ONE && (address == last_waited_at || (own && pool == own));
    if (pool && pool->is_lock && pool != own)
        return;
    if (pool && !may_be_lock && is_given_already(pool))
        pool->is_outstanding = waking != MEETS_ALL;
    else
        gate_call(wake, (void *)address, waking);
}

static bool is_for_this_worker(const struct pool *pool)
{
    const struct thread *thread = current_thread;

    if (!pool || pool->is_lock || !pool->giver)
        return false;
    return current_worker->pool == pool->key ||
           (pool->giver_order < own_order() && (!thread || thread->regions.depth == 0));
}

static void fall_asleep(UNUSED void *data, UNUSED size_t number)
{
    struct worker_thread *worker = current_worker;

    workers_lock();
    worker->is_asleep = true;
    assign(worker, (struct handoff){ 0 });
    struct pool *pool = find_pool(worker->pool);
    if (pool && !has_members(pool, true))
        pool->is_outstanding = false;
    workers_unlock();
}

/* It comes to wait where a region has given out work, and has been busy on the way. */
static void check_first_wait(void *address, UNUSED size_t number)
{
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

    workers_lock();
    const struct pool *pool = find_pool(address);
    if (is_for_this_worker(pool) && !current_worker->is_explained &&
        cpu_ns > MAX(unseen_until_ns, current_worker->changed_cpu_ns) + NEGLIGIBLE_CPU_NS)
        pools_report_doubt(pool->handoff, NULL, DOUBT_UNSEEN_START);
    workers_unlock();
}

void pools_before_waiting(const void *address, const void *caller)
{
    struct worker_thread *worker = current_worker;

    last_waited_at = address;
    if (!worker || worker->kind == WORKER_OF_RUNTIME || !pools_want_workers())
        return;
    if (worker->creator)
        worker->creator = NULL;
    if (worker->thread && (worker->kind == WORKER_OF_LIBRARY || worker->pool == address)) {
        gate_call(fall_asleep, NULL, 0);
        return;
    }
    const struct pool *pool = unseen_until_ns ? find_pool(address) : NULL;
    if (pool && pool->handoff.path && !is_of_runtime(caller))
        gate_call(check_first_wait, (void *)address, 0);
    unseen_until_ns = 0;
}

static void wake_up(void *address, UNUSED size_t number)
{
    struct worker_thread *worker = current_worker;
    uint64_t start_ns;

    if (!begin_joining(&start_ns))
        return;
    const struct pool *pool = worker->kind == WORKER_OF_LIBRARY ? worker->pool : find_pool(address);
    if (pool && (worker->kind == WORKER_OF_LIBRARY || is_for_this_worker(pool))) {
        /* That covers what it took to wake up and get ready, but no job that it did before. */
        if (!worker->pool)
            worker_explain_recent(worker, STARTING_CPU_NS);
        worker->pool = pool->key;
        assign(worker, pool->handoff);
    }
    finish_joining(start_ns);
}

void pools_after_waiting(const void *address, const void *caller)
{
    const struct worker_thread *worker = current_worker;

    if (!worker || worker->kind == WORKER_OF_RUNTIME || !pools_want_workers())
        return;
    if (worker->is_asleep || (worker->kind == WORKER_OF_PROGRAM && are_followed() &&
                              is_for_this_worker(find_pool(address)) && !is_of_runtime(caller)))
        gate_call(wake_up, (void *)address, 0);
}
