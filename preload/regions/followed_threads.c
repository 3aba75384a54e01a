#include "preload/regions/followed_threads.h"

#include <pthread.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/gate.h"
#include "preload/host/identity.h"
#include "preload/host/own_threads.h"
#include "preload/ledger_writer.h"
#include "preload/regions/whole_threads.h"
#include "preload/runtime.h"

/* CPU time that no thread explains, and that does not show one to be missing: a share of all, a
 * fixed amount, and what it takes to start and end each thread. */
enum { UNEXPLAINED_RATIO = 10 };
#define UNEXPLAINED_NS (50 * NS_PER_MS)
#define UNEXPLAINED_PER_THREAD_NS (NS_PER_MS / 4)

struct followed_thread {
    struct followed_thread *previous, *next;
    struct ledger_row *row;
    struct lane *lane;
    struct reading start;
    clockid_t cpu_clock;
    uint64_t start_cpu_ns, cpu_ns;
    uint64_t main_stalled_before_ns;
};

/* Not itself thread-local, as a thread can end by a raw system call and leave it in the list. */
static THREAD_LOCAL struct followed_thread *self;

static struct registry {
    spinlock lock;
    _Atomic bool is_wanted;
    bool counts, samples;
    struct followed_thread *first, *main;
    uint64_t main_stalled_ns; /* as of its last row */
    uint64_t begun, explained_cpu_ns;
} registry;

static pthread_key_t end_key;
static bool has_end_key;

static void read_counters(const struct followed_thread *thread, uint64_t now_ns,
                          struct reading *reading)
{
    *reading = (struct reading){ .time_ns = now_ns, .uncounted_ns = registry.counts ? now_ns : 0 };
    if (thread->lane)
        dbi_lane_read(thread->lane, now_ns, reading);
}

/* Returns false if the thread has gone. */
static bool read_cpu_time(struct followed_thread *thread)
{
    if (runtime_is_sandboxed)
        return true;
    uint64_t total_ns = clock_ns(thread->cpu_clock);
    if (total_ns < thread->start_cpu_ns + thread->cpu_ns)
        return false;
    registry.explained_cpu_ns += total_ns - thread->start_cpu_ns - thread->cpu_ns;
    thread->cpu_ns = total_ns - thread->start_cpu_ns;
    return true;
}

/* Under the lock. A thread's clock stands still while it translates. So that a thread that only
 * waits does not seem the slowest, its clock also does while the main thread translates. */
static void record(struct followed_thread *thread)
{
    struct ledger_row *row = thread->row;
    struct reading latest, totals = { 0 };
    uint64_t now_ns = monotonic_ns(), lived_ns = now_ns - row->first_ns;

    read_counters(thread, now_ns, &latest);
    latest.time_ns = MAX(latest.time_ns, thread->start.time_ns);
    reading_add_interval(&totals, &thread->start, &latest);
    if (!read_cpu_time(thread)) {
        totals.time_ns = row->totals.time_ns;
        now_ns = row->last_ns;
    } else if (thread == registry.main) {
        registry.main_stalled_ns = lived_ns - MIN(totals.time_ns, lived_ns);
    } else if (lived_ns > thread->cpu_ns &&
               registry.main_stalled_ns > thread->main_stalled_before_ns) {
        totals.time_ns -= MIN(MIN(registry.main_stalled_ns - thread->main_stalled_before_ns,
                                  lived_ns - thread->cpu_ns),
                              totals.time_ns);
    }
    ledger_entry_begin_change(&row->entry);
    row->calls = 1;
    row->last_ns = now_ns;
    row->totals = totals;
    row->is_busy = runtime_is_sandboxed || whole_thread_is_busy(thread->cpu_ns, lived_ns);
    ledger_entry_end_change(&row->entry);
}

static void record_all(void)
{
    if (registry.main)
        record(registry.main);
    for (struct followed_thread *thread = registry.first; thread; thread = thread->next) {
        if (thread != registry.main)
            record(thread);
    }
}

void followed_threads_record(void)
{
    spinlock_take(&registry.lock);
    record_all();
    spinlock_release(&registry.lock);
}

void followed_thread_begin(const char *unused, size_t unused_length)
{
    (void)unused;
    (void)unused_length;
    if (self || !registry.is_wanted || !*runtime_measuring)
        return;
    struct thread_info info = identity_of(identity_thread_id());
    const struct ledger_thread *entry = ledger_add_thread(&info);
    struct ledger_row *row =
        entry ? ledger_add_row(entry, WHOLE_ROW_NAME, sizeof(WHOLE_ROW_NAME) - 1, true) : NULL;
    if (row && pthread_setspecific(end_key, &end_key) == 0)
        self = reserve_pages(NULL, sizeof(*self), PROT_READ | PROT_WRITE);
    if (!row || !self) {
        ledger_add_notice(NOTICE_OUT_OF_MEMORY, WHOLE_ROW_NAME, sizeof(WHOLE_ROW_NAME) - 1, "");
        return;
    }
    self->row = row;
    pthread_getcpuclockid(pthread_self(), &self->cpu_clock);
    if (registry.samples)
        self->lane = dbi_lane_open(entry, registry.counts);
    if (registry.counts && !self->lane)
        dbi_source.set_in_region(NULL, true);

    spinlock_take(&registry.lock);
    self->start_cpu_ns = clock_ns(self->cpu_clock);
    self->main_stalled_before_ns = registry.main_stalled_ns;
    row->kind = ROW_WHOLE;
    row->first_ns = row->last_ns = monotonic_ns();
    read_counters(self, row->first_ns, &self->start);
    row->calls = 1;
    if (registry.begun++ == 0)
        registry.main = self;
    self->next = registry.first;
    if (self->next)
        self->next->previous = self;
    registry.first = self;
    spinlock_release(&registry.lock);
}

void followed_thread_end(const char *unused, size_t unused_length)
{
    (void)unused;
    (void)unused_length;
    if (!self || !*runtime_measuring)
        return;
    if (self->lane)
        dbi_lane_settle(self->lane);
    spinlock_take(&registry.lock);
    record(self);
    *(self->previous ? &self->previous->next : &registry.first) = self->next;
    if (self->next)
        self->next->previous = self->previous;
    if (registry.main == self)
        registry.main = NULL;
    spinlock_release(&registry.lock);
    if (self->lane)
        dbi_lane_close(self->lane);
    if (!runtime_is_sandboxed)
        munmap(self, sizeof(*self));
    self = NULL;
}

static void on_thread_end(void *unused)
{
    (void)unused;
    gate_call(followed_thread_end, NULL, 0);
}

void followed_threads_start(bool counts, bool samples)
{
    has_end_key = has_end_key || pthread_key_create(&end_key, on_thread_end) == 0;
    registry.counts = counts;
    registry.samples = samples;
    registry.is_wanted = has_end_key;
    registry.explained_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    followed_thread_begin(NULL, 0);
}

bool followed_threads_are_wanted(void)
{
    return registry.is_wanted;
}

void followed_thread_pause(const char *unused, size_t paused)
{
    (void)unused;
    if (self && self->lane && *runtime_measuring)
        dbi_lane_pause(self->lane, paused);
}

void followed_threads_yield_to_regions(void)
{
    registry.is_wanted = false;
    followed_thread_end(NULL, 0);
}

static bool some_threads_went_unseen(void)
{
    uint64_t used_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

    return used_ns - used_ns / UNEXPLAINED_RATIO > registry.explained_cpu_ns +
                                                       own_threads_cpu_ns() + UNEXPLAINED_NS +
                                                       registry.begun * UNEXPLAINED_PER_THREAD_NS;
}

void followed_threads_finish(void)
{
    if (self && self->lane)
        dbi_lane_settle(self->lane);
    spinlock_take(&registry.lock);
    record_all();
    if (atomic_exchange(&registry.is_wanted, false) && some_threads_went_unseen()) {
        ledger_add_notice(NOTICE_UNSEEN_THREADS, "", 0, "");
        if (registry.first)
            registry.first->row->incomplete = true;
    }
    spinlock_release(&registry.lock);
    followed_thread_end(NULL, 0);
}

bool followed_threads_prepare_for_sandbox(void)
{
    spinlock_take(&registry.lock);
    registry.is_wanted = false;
    record_all();
    for (struct followed_thread *thread = registry.first; thread; thread = thread->next) {
        if (thread->lane)
            dbi_lane_stop_sampling(thread->lane);
    }
    bool any = registry.first;
    spinlock_release(&registry.lock);
    return any;
}

void followed_threads_forget_parent(void)
{
    registry = (struct registry){ .first = NULL };
    self = NULL;
}
