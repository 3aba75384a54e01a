#include "preload/regions/whole_threads.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "preload/futex.h"
#include "preload/host/identity.h"
#include "preload/ledger_writer.h"
#include "preload/sender/sender.h"

#define SENDER_WAIT_NS (1500 * NS_PER_MS)

/* A process that calls exec sooner than this was only a wrapper, and leaves no row. */
#define FIRST_READ_AFTER_NS (100 * NS_PER_MS)

struct whole_thread {
    struct whole_thread *next;
    pid_t id;
    _Atomic uint32_t is_served; /* a futex */
    _Atomic bool started_uncounted;
    _Atomic uint64_t end_ns; /* 0 while it runs; once set, the sender frees this */
    struct counter_group group;
    struct ledger_row *row;
    struct reading totals;
};

static struct whole_state {
    const struct counter_list *_Atomic list; /* NULL unless threads are counted whole */
    struct whole_thread *_Atomic arrivals;
    struct whole_thread *served; /* the sender's own */
    _Atomic uint32_t is_closed;  /* a futex */
} whole;

static pthread_key_t end_key;
static bool has_end_key;

static void on_thread_end(void *thread)
{
    if (!whole_threads_are_counted())
        return;
    ((struct whole_thread *)thread)->end_ns = monotonic_ns();
    sender_wake();
}

void whole_threads_start(const struct counter_list *list)
{
    has_end_key = has_end_key || pthread_key_create(&end_key, on_thread_end) == 0;
    whole.list = has_end_key ? list : NULL;
}

bool whole_threads_are_counted(void)
{
    return whole.list;
}

void whole_threads_stop(void)
{
    if (!atomic_exchange(&whole.list, NULL))
        return;
    sender_wake();
    futex_wait_while(&whole.is_closed, false, monotonic_ns() + SENDER_WAIT_NS);
}

static struct whole_thread *announce(pid_t id)
{
    struct whole_thread *thread = calloc(1, sizeof(*thread));

    if (!thread) {
        ledger_add_notice(NOTICE_OUT_OF_MEMORY, WHOLE_ROW_NAME, sizeof(WHOLE_ROW_NAME) - 1, "");
        return NULL;
    }
    thread->id = id;
    thread->next = whole.arrivals;
    while (!atomic_compare_exchange_weak(&whole.arrivals, &thread->next, thread))
        continue;
    return thread;
}

void whole_threads_add_current(void)
{
    struct whole_thread *thread = announce(identity_thread_id());

    if (!thread)
        return;
    sender_wake();
    futex_wait_while(&thread->is_served, false, monotonic_ns() + SENDER_WAIT_NS);
    thread->started_uncounted = !thread->is_served;
    pthread_setspecific(end_key, thread);
}

static void announce_existing(pid_t id)
{
    announce(id);
}

void whole_threads_find_existing(void)
{
    if (whole_threads_are_counted())
        identity_visit_threads(announce_existing);
}

static void open_thread(struct whole_thread *thread, const struct counter_list *list)
{
    struct thread_info info = identity_of(thread->id);
    const struct ledger_thread *entry = ledger_add_thread(&info);

    thread->row =
        entry ? ledger_add_row(entry, WHOLE_ROW_NAME, sizeof(WHOLE_ROW_NAME) - 1, true) : NULL;
    if (!thread->row) {
        ledger_add_notice(NOTICE_OUT_OF_MEMORY, WHOLE_ROW_NAME, sizeof(WHOLE_ROW_NAME) - 1, "");
        return;
    }
    counter_group_open(&thread->group, list, GROUP_THREAD, thread->id);
    thread->row->kind = ROW_WHOLE;
    thread->row->first_ns = thread->row->last_ns = monotonic_ns();
}

/* The row is incomplete until its last read, which a crash or an exec would prevent. */
static void read_thread(struct whole_thread *thread, uint64_t until_ns, bool is_last)
{
    struct ledger_row *row = thread->row;

    if (!row || (!is_last && until_ns < row->first_ns + FIRST_READ_AFTER_NS))
        return;
    uint64_t elapsed_ns = until_ns > row->last_ns ? until_ns - row->last_ns : 0;
    if (!counter_guard_holds(&thread->group.guard) ||
        !counter_group_add_to(&thread->group, elapsed_ns, &thread->totals))
        thread->totals.uncounted_ns += elapsed_ns;
    thread->totals.time_ns += elapsed_ns;

    ledger_entry_begin_change(&row->entry);
    row->calls = 1;
    row->last_ns += elapsed_ns;
    row->totals = thread->totals;
    row->is_busy =
        whole_thread_is_busy(counter_group_cpu_ns(&thread->group), thread->totals.time_ns);
    row->incomplete = !is_last || thread->started_uncounted;
    ledger_entry_end_change(&row->entry);
}

static void serve_arrivals(const struct counter_list *list)
{
    struct whole_thread *next;

    for (struct whole_thread *thread = atomic_exchange(&whole.arrivals, NULL); thread;
         thread = next) {
        next = thread->next;
        thread->next = whole.served;
        whole.served = thread;
        if (list)
            open_thread(thread, list);
        futex_set(&thread->is_served, true);
    }
}

void whole_threads_serve(enum whole_work work)
{
    const struct counter_list *list =
        work == WHOLE_FINISH ? atomic_exchange(&whole.list, NULL) : whole.list;

    serve_arrivals(list);
    for (struct whole_thread **link = &whole.served, *thread; (thread = *link);) {
        uint64_t end_ns = thread->end_ns;
        bool is_last = end_ns || !list || work == WHOLE_FINISH;

        if (is_last || work == WHOLE_READ)
            read_thread(thread, end_ns ? end_ns : monotonic_ns(), is_last);
        if (!is_last) {
            link = &thread->next;
            continue;
        }
        counter_group_close(&thread->group);
        *link = thread->next;
        if (end_ns)
            free(thread);
    }
    if (!list)
        futex_set(&whole.is_closed, true);
}

void whole_threads_forget(void)
{
    whole = (struct whole_state){ .served = NULL };
    if (has_end_key)
        pthread_setspecific(end_key, NULL);
}
