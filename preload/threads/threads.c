#include "preload/threads/threads.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "preload/base/memory.h"
#include "preload/base/seccomp.h"
#include "preload/base/settings.h"
#include "preload/engine/gate.h"
#include "preload/ledger/writer.h"
#include "preload/threads/boundary_lock.h"
#include "preload/threads/checkpoint.h"
#include "preload/threads/identity.h"
#include "preload/threads/slice.h"
#include "preload/threads/whole_row.h"
#include "preload/threads/workers.h"

/* CPU time that no thread explains, and that does not show one to be missing: a share of all, a
 * fixed amount, and what it takes to end each thread. */
enum { UNEXPLAINED_PARTS = 10 };
#define UNEXPLAINED_NS (50 * NS_PER_MS)
#define UNEXPLAINED_PER_THREAD_NS (NS_PER_MS / 4)

/* A thread may be stopped with its lock, by a signal handler that does not return. */
#define LOCK_WAIT_NS (200 * NS_PER_MS)

static const bool not_measured;
const volatile bool *threads_are_measured = &not_measured;
static bool *measured_flag; /* in a page that the kernel wipes at a fork */

static struct registry {
    struct threads_plan plan;
    struct thread *_Atomic first; /* the list only grows */
    _Atomic bool counts_whole, has_regions;
    _Atomic uint64_t whole_count;
    struct ledger_row *first_whole_row;
    uint64_t main_lifetime_ns; /* before the main thread's present entry */
    uint64_t main_start_ns;    /* monotonic; of its first entry */
    uint64_t earlier_cpu_ns;   /* of threads that ended before the process was measured */
} registry;

static pthread_key_t end_key;

static uint64_t open_at_fork[REGION_DEPTH_MAX];
static uint32_t open_at_fork_count;

#define FOR_EACH_THREAD(name)                                                                      \
    for (struct thread * (name) = registry.first; (name); (name) = (name)->next)

static bool is_main_thread(const struct thread *thread)
{
    return thread->entry->info.creation_order == 0;
}

struct thread *threads_reserve(void)
{
    FOR_EACH_THREAD(known)
    {
        enum thread_state expected = THREAD_FREE;

        if (known->state == expected &&
            atomic_compare_exchange_strong(&known->state, &expected, THREAD_RESERVED))
            return known;
    }
    struct thread *thread = memory_reserve(NULL, sizeof(*thread));
    if (!thread)
        return NULL;
    memory_keep_from_children(&thread->next, sizeof(*thread) - sizeof(thread->region_pages));
    thread->state = THREAD_RESERVED;
    thread->next = registry.first;
    while (!atomic_compare_exchange_weak(&registry.first, &thread->next, thread))
        continue;
    return thread;
}

void threads_release(struct thread *reserved)
{
    if (reserved)
        reserved->state = THREAD_FREE;
}

/* The process's period is the longest of its threads'. */
static void start_sampler(struct thread *thread)
{
    struct process_info *process = &ledger_header()->process;

    if (!registry.plan.uses_timers || process_is_sandboxed)
        return;
    sampler_start(&thread->sampler);
    if (stacks_begin_thread(&thread->stacks) || dbi_has_windows())
        sampler_quicken(&thread->sampler);
    process->sample_period_ns = MAX(process->sample_period_ns, (uint32_t)thread->sampler.period_ns);
}

enum thread_use { COUNTED_WHOLE, FOR_REGIONS, FOR_STANDING_BY };

static int begin_thread(struct thread *thread, enum thread_use use)
{
    bool is_whole = use == COUNTED_WHOLE;
    struct thread_info info = identity_of_thread(
        use == FOR_REGIONS && (!current_worker || current_worker->kind == WORKER_OF_RUNTIME));
    struct ledger_row *whole_row = NULL;
    struct reading start;

    thread->entry = thread->rows.thread = ledger_add_thread(&info);
    thread->rows.path = NULL;
    thread->rows.charges_empty_path = is_whole;
    thread->rows.is_read_by_others = use != FOR_REGIONS;
    if (thread->entry && is_whole)
        whole_row = rows_add_whole(&thread->rows);
    if (!thread->entry || (is_whole && !whole_row) || pthread_setspecific(end_key, &end_key) != 0)
        return -ENOMEM;
    if (thread->regions.was_used || thread->regions.table.count > 0)
        memory_clear(thread->region_pages, sizeof(thread->region_pages));
    thread->regions.was_used = !is_whole;
    thread->stands_by = thread->is_watching = false;
    thread->handed_depth = 0;
    thread->before_end = NULL;
    thread->counting = registry.plan.counting;
    thread->id = identity_thread_id();
    thread->cpu_clock = thread_cpu_clock(thread->id);
    thread->is_main = is_whole && registry.whole_count++ == 0;
    if (thread->is_main)
        registry.first_whole_row = whole_row;
    start_sampler(thread);
    if (thread->counting->thread_open)
        thread->counters = thread->counting->thread_open(thread->counters, &thread->rows);

    rows_lock(&thread->rows);
    if (is_whole && thread->counting->set_counting)
        thread->counting->set_counting(thread->counters, true);
    checkpoint_first(thread, &start);
    thread->first_time_ns = start.time_ns;
    if (is_main_thread(thread) && !registry.main_start_ns)
        registry.main_start_ns = thread->times.checkpoint_end_ns;
    if (is_whole)
        whole_row_begin(thread, whole_row, &start);
    thread->state = THREAD_RUNNING;
    rows_unlock(&thread->rows);
    current_thread = thread;
    return 0;
}

static void end_current_thread(UNUSED void *data, UNUSED size_t number)
{
    struct thread *thread = current_thread;

    if (!thread || !*threads_are_measured)
        return;
    if (thread->before_end)
        thread->before_end();
    current_thread = NULL;
    rows_lock(&thread->rows);
    checkpoint_make(thread, AT_ITS_END);
    if (is_main_thread(thread))
        registry.main_lifetime_ns += thread->times.last_time_ns - thread->first_time_ns;
    if (thread->whole.row)
        whole_row_end(thread);
    sampler_stop(&thread->sampler);
    thread->is_in_region = thread->is_in_boundary = false;
    thread->state = THREAD_RESERVED;
    rows_unlock(&thread->rows);
    if (thread->counting->thread_close)
        thread->counting->thread_close(thread->counters);
    threads_release(thread);
}

static void on_thread_end(UNUSED void *value)
{
    gate_call(end_current_thread, NULL, 0);
}

void threads_note_lack_of_memory(void)
{
    char thread[PROCESS_NAME_SIZE + 16];
    int length = snprintf(thread, sizeof(thread), "a thread of %s", ledger_header()->process.name);

    ledger_add_notice(NOTICE_NOT_FOLLOWED, thread, (size_t)length,
                      "there was no memory for its tables; raise ulimit -v, or use fewer threads");
}

void threads_add_whole(struct thread *reserved)
{
    if (current_thread || !threads_count_whole()) {
        threads_release(reserved);
        return;
    }
    struct thread *thread = reserved ? reserved : threads_reserve();
    if (thread && begin_thread(thread, COUNTED_WHOLE) == 0)
        return;
    threads_release(thread);
    threads_note_lack_of_memory();
}

static struct thread *add_if_unknown(enum thread_use use)
{
    if (current_thread)
        return current_thread;
    struct thread *thread = threads_reserve();
    if (thread && begin_thread(thread, use) != 0)
        threads_release(thread);
    return current_thread;
}

struct thread *threads_add_for_regions(void)
{
    bool stood_by = current_thread && current_thread->stands_by;

    registry.counts_whole = false;
    registry.has_regions = true;
    if (current_thread && current_thread->whole.row)
        end_current_thread(NULL, 0);
    return add_if_unknown(stood_by ? FOR_STANDING_BY : FOR_REGIONS);
}

/* A slice may hold none of the regions, and then shows the whole rows. */
void threads_stop_obsolete_counting(void)
{
    struct thread *thread = current_thread;

    if (!thread->whole.row || thread->whole.is_obsolete || !registry.has_regions ||
        settings.has_slice)
        return;
    thread->whole.is_obsolete = true;
    thread_update_counting(thread);
}

struct thread *threads_stand_by(void)
{
    struct thread *thread =
        threads_count_whole() ? current_thread : add_if_unknown(FOR_STANDING_BY);

    if (!thread || thread->stands_by)
        return thread;
    rows_lock(&thread->rows);
    thread->stands_by = true;
    thread_update_counting(thread);
    rows_unlock(&thread->rows);
    return thread;
}

/* A forked child has all this from its parent. */
static int prepare_once(void)
{
    size_t page_size = (size_t)getpagesize();

    if (measured_flag)
        return 0;
    int error = pthread_key_create(&end_key, on_thread_end);
    if (error)
        return -error;
    identity_find_openmp();
    bool *page = memory_reserve(NULL, page_size);
    if (!page)
        return -ENOMEM;
    KERNEL_CALL(SYS_madvise, page, page_size, MADV_WIPEONFORK);
    measured_flag = page + page_size / 3; /* not at its start, for the reason in region_stack.h */
    threads_are_measured = measured_flag;
    return 0;
}

int threads_start(const struct threads_plan *plan)
{
    int result = prepare_once();

    if (result)
        return result;
    if (!process_is_sandboxed)
        boundary_lock_prepare();
    registry.plan = *plan;
    if (settings.has_slice)
        registry.plan.counting = slice_counting(plan->counting);
    registry.counts_whole = plan->counts_whole;
    ledger_header()->process.knows_off_cpu = !process_is_sandboxed;
    *measured_flag = true;
    if (plan->counts_whole) {
        uint64_t own_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

        registry.earlier_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
        threads_add_whole(NULL);
    }
    return 0;
}

bool threads_count_whole(void)
{
    return *threads_are_measured && registry.counts_whole;
}

int threads_lock_in_time(struct thread *thread)
{
    uint64_t deadline_ns = monotonic_ns() + LOCK_WAIT_NS;

    while (!rows_try_lock(&thread->rows) ||
           (thread != current_thread && !boundary_lock_is_clear(thread))) {
        if (monotonic_ns() > deadline_ns) {
            if (thread->rows.lock_holder == &rows_lock_token)
                rows_unlock(&thread->rows);
            return -ETIMEDOUT;
        }
        if (!process_is_sandboxed)
            KERNEL_CALL(SYS_sched_yield);
    }
    return 0;
}

static void checkpoint_if_running(struct thread *thread)
{
    if (thread->state != THREAD_RUNNING || threads_lock_in_time(thread) != 0)
        return;
    if (thread->state == THREAD_RUNNING)
        checkpoint_make(thread, thread == current_thread ? BY_ITSELF : BY_OTHER_THREAD);
    rows_unlock(&thread->rows);
}

void threads_checkpoint_own(void)
{
    if (*threads_are_measured && current_thread)
        checkpoint_if_running(current_thread);
}

/* The others' times depend on the main thread's. */
void threads_checkpoint_all(void)
{
    if (!*threads_are_measured)
        return;
    dbi_close_window();
    FOR_EACH_THREAD(thread)
    {
        if (thread->is_main)
            checkpoint_if_running(thread);
    }
    FOR_EACH_THREAD(thread)
    {
        if (!thread->is_main)
            checkpoint_if_running(thread);
    }
}

struct thread_activity threads_activity_beside(const struct thread *thread)
{
    struct thread_activity activity = { 0 };

    FOR_EACH_THREAD(other)
    {
        if (other == thread)
            continue;
        activity.outermost_begins += other->outermost_begins;
        activity.any_in_region |= other->is_in_region && !other->regions.adopted.path;
    }
    return activity;
}

static void look_for_unseen_threads(uint64_t used_ns)
{
    uint64_t explained_ns = registry.earlier_cpu_ns + checkpoints_cpu_ns() + UNEXPLAINED_NS +
                            registry.whole_count * UNEXPLAINED_PER_THREAD_NS;

    if (used_ns - used_ns / UNEXPLAINED_PARTS <= explained_ns)
        return;
    ledger_add_notice(NOTICE_UNSEEN_THREADS, "", 0, "");
    if (registry.first_whole_row)
        registry.first_whole_row->incomplete = true;
}

static void note_lifetime(void)
{
    struct process_info *process = &ledger_header()->process;

    FOR_EACH_THREAD(thread)
    {
        if (thread->state != THREAD_RUNNING || !is_main_thread(thread))
            continue;
        uint64_t elapsed_ns = monotonic_ns() - registry.main_start_ns;
        process->lifetime_ns =
            registry.main_lifetime_ns + thread->times.last_time_ns - thread->first_time_ns;
        process->stalled_ns =
            elapsed_ns - MIN(process->lifetime_ns + thread->times.stalled_off_cpu_ns, elapsed_ns);
    }
}

void threads_finish(bool ends_caller)
{
    if (!*threads_are_measured)
        return;
    bool counted_whole = atomic_exchange(&registry.counts_whole, false);
    uint64_t used_ns = counted_whole ? clock_ns(CLOCK_PROCESS_CPUTIME_ID) : 0;

    threads_checkpoint_all();
    note_lifetime();
    if (counted_whole)
        look_for_unseen_threads(used_ns);
    if (ends_caller && current_thread && current_thread->whole.row)
        end_current_thread(NULL, 0);
}

void threads_prepare_for_sandbox(void)
{
    registry.counts_whole = false;
    if (!current_thread)
        threads_add_for_regions();
    boundary_lock_disable();
    threads_checkpoint_all();
    FOR_EACH_THREAD(thread)
    {
        if (threads_lock_in_time(thread) != 0)
            continue;
        sampler_stop(&thread->sampler);
        if (thread->state == THREAD_RUNNING)
            thread->entry->has_timer = false;
        rows_unlock(&thread->rows);
    }
    ledger_header()->process.knows_off_cpu = false;
}

void threads_stop_measuring(void)
{
    if (measured_flag)
        *measured_flag = false;
}

void threads_forget_parent(void)
{
    const struct region_stack *regions = current_thread ? &current_thread->regions : NULL;

    if (regions) {
        open_at_fork_count = regions->depth;
        for (uint32_t i = 0; i < regions->depth; i++)
            open_at_fork[i] = regions->frames[i].hash;
    }
    threads_stop_measuring();
    current_thread = NULL;
    registry = (struct registry){ .first = NULL };
    checkpoints_forget_parent();
    whole_rows_forget_parent();
    workers_forget_parent();
}

bool threads_was_open_at_fork(uint64_t hash)
{
    for (uint32_t i = 0; i < open_at_fork_count; i++) {
        if (open_at_fork[i] == hash)
            return true;
    }
    return false;
}
