#include "preload/threads/whole_row.h"

#include <string.h>
#include <sys/param.h>

#include "preload/base/seccomp.h"

/* A thread that has used less than one part in this many of its time keeps no core busy. */
enum { BUSY_PARTS = 10 };

static _Atomic uint64_t main_stalled_ns; /* as of the main thread's last checkpoint */

void whole_row_begin(struct thread *thread, struct ledger_row *row, const struct reading *start)
{
    thread->whole = (struct whole_row){ row, *start, thread->times.cpu_ns, main_stalled_ns, false };
    ledger_entry_begin_change(&row->entry);
    row->calls = 1;
    row->open = true;
    row->first_ns = row->last_ns = thread->entry->latest_ns;
    ledger_entry_end_change(&row->entry);
}

/* A thread's clock stands still while it translates. So that a thread that only waits does not seem
 * the slowest, its clock also does while the main thread translates. */
static void leave_out_main_stalls(const struct whole_row *whole, struct reading *totals)
{
    uint64_t stalled_ns = main_stalled_ns;

    if (stalled_ns <= whole->main_stalled_before_ns)
        return;
    uint64_t taken_ns = MIN(stalled_ns - whole->main_stalled_before_ns, totals->off_cpu_ns);
    totals->time_ns -= taken_ns;
    totals->off_cpu_ns -= taken_ns;
}

void whole_row_update(struct thread *thread, uint64_t now_ns, const struct reading *latest,
                      bool is_alive)
{
    const struct whole_row *whole = &thread->whole;
    struct ledger_row *row = whole->row;
    uint64_t lived_ns = now_ns - row->first_ns;
    struct reading totals = { 0 };

    reading_add_interval(&totals, &whole->start, latest);
    if (thread->is_main)
        main_stalled_ns = lived_ns - MIN(totals.time_ns, lived_ns);
    else
        leave_out_main_stalls(whole, &totals);

    ledger_entry_begin_change(&row->entry);
    if (is_alive) {
        row->last_ns = now_ns;
        row->totals = totals;
        row->is_busy = process_is_sandboxed ||
                       thread->times.cpu_ns - whole->start_cpu_ns > lived_ns / BUSY_PARTS;
    } else {
        row->open = false;
        memcpy(row->totals.events, totals.events, sizeof(totals.events));
    }
    ledger_entry_end_change(&row->entry);
}

void whole_row_end(struct thread *thread)
{
    struct ledger_row *row = thread->whole.row;

    ledger_entry_begin_change(&row->entry);
    row->open = false;
    ledger_entry_end_change(&row->entry);
    thread->whole.row = NULL;
}

void whole_rows_forget_parent(void)
{
    main_stalled_ns = 0;
}
