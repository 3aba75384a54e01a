#include "preload/regions/threads.h"

#include <pthread.h>

#include "common/base/clock.h"
#include "preload/gate.h"
#include "preload/host/identity.h"
#include "preload/ledger_writer.h"
#include "preload/regions/followed_threads.h"
#include "preload/regions/whole_threads.h"
#include "preload/runtime.h"

THREAD_LOCAL struct thread *current_thread;

static struct registry {
    spinlock lock;
    const struct source *source;
    struct thread *first;
    uint64_t begins_of_exited;
} registry;

static pthread_key_t exit_key;
static bool has_exit_key;

static uint64_t open_at_fork[REGION_DEPTH_MAX];
static uint32_t open_at_fork_count;

/* Under the registry's lock, which makes the caller the entry's only writer. */
static void record_progress(struct thread *thread)
{
    struct ledger_thread *entry = thread->entry;
    uint64_t now_ns = monotonic_ns();
    struct reading reading;

    if (thread->open_rows == 0)
        return;
    thread->source->peek(thread->counters, now_ns, &reading);
    reading.time_ns -= thread->stalled_ns;
    reading.overhead_ps += thread->overhead_ps;
    ledger_entry_begin_change(&entry->entry);
    entry->latest = reading;
    entry->latest_ns = now_ns;
    ledger_entry_end_change(&entry->entry);
}

void threads_record_progress(void)
{
    spinlock_take(&registry.lock);
    for (struct thread *thread = registry.first; thread; thread = thread->next)
        record_progress(thread);
    spinlock_release(&registry.lock);
    followed_threads_record();
}

static void remove_current(const char *unused, size_t unused_length)
{
    struct thread *thread = current_thread;

    (void)unused;
    (void)unused_length;
    if (!thread || !*runtime_measuring)
        return;
    current_thread = NULL;
    spinlock_take(&registry.lock);
    record_progress(thread);
    registry.begins_of_exited += thread->outermost_begins;
    *(thread->previous ? &thread->previous->next : &registry.first) = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    spinlock_release(&registry.lock);
    if (thread->source->thread_close)
        thread->source->thread_close(thread->counters);
    munmap(thread, sizeof(*thread));
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    gate_call(remove_current, NULL, 0);
}

bool threads_start(const struct source *source)
{
    registry.source = source;
    if (!has_exit_key) { /* a forked child has both from its parent */
        identity_find_openmp();
        has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    }
    return has_exit_key;
}

struct thread *threads_add_current(void)
{
    struct thread *thread = reserve_pages(NULL, sizeof(*thread), PROT_READ | PROT_WRITE);
    struct thread_info info = identity_of(identity_thread_id());

    if (!thread)
        return NULL;
    whole_threads_stop();
    followed_threads_yield_to_regions();
    thread->entry = ledger_add_thread(&info);
    if (!thread->entry || pthread_setspecific(exit_key, thread) != 0) {
        munmap(thread, sizeof(*thread));
        return NULL;
    }
    thread->source = registry.source;
    if (thread->source->thread_open)
        thread->counters = thread->source->thread_open();

    spinlock_take(&registry.lock);
    thread->next = registry.first;
    if (thread->next)
        thread->next->previous = thread;
    registry.first = thread;
    spinlock_release(&registry.lock);
    return current_thread = thread;
}

struct thread_activity threads_activity_beside(const struct thread *thread)
{
    spinlock_take(&registry.lock);
    struct thread_activity activity = { .outermost_begins = registry.begins_of_exited };
    for (const struct thread *other = registry.first; other; other = other->next) {
        if (other == thread)
            continue;
        activity.outermost_begins += other->outermost_begins;
        activity.any_in_region |= other->open_rows > 0;
    }
    spinlock_release(&registry.lock);
    return activity;
}

void threads_prepare_for_sandbox(void)
{
    if (!followed_threads_prepare_for_sandbox() && !current_thread)
        threads_add_current();
}

void threads_forget_parent(void)
{
    struct thread *thread = current_thread;

    if (thread) {
        open_at_fork_count = thread->depth;
        for (uint32_t i = 0; i < thread->depth; i++)
            open_at_fork[i] = thread->frames[i].hash;
        munmap(thread, sizeof(*thread));
    }
    followed_threads_forget_parent();
    current_thread = NULL;
    registry = (struct registry){ 0 };
}

bool threads_was_open_at_fork(uint64_t hash)
{
    for (uint32_t i = 0; i < open_at_fork_count; i++) {
        if (open_at_fork[i] == hash)
            return true;
    }
    return false;
}
