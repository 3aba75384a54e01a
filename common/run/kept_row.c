#include "common/run/kept_row.h"

/* For an initialiser of either kind of row, from the other. */
#define SAME_FIELDS(from)                                                                          \
    .thread = (from)->thread, .id = (from)->id, .parent = (from)->parent, .kind = (from)->kind,    \
    .busy_cores = (from)->busy_cores, .outermost = (from)->outermost, .open = (from)->open,        \
    .incomplete = (from)->incomplete, .name = (from)->name, .calls = (from)->calls,                \
    .first_ns = (from)->first_ns, .last_ns = (from)->last_ns,                                      \
    .instructions = (from)->instructions, .totals.time_ns = (from)->totals.time_ns,                \
    .totals.uncounted_ns = (from)->totals.uncounted_ns,                                            \
    .totals.scaled_ns = (from)->totals.scaled_ns,                                                  \
    .totals.overhead_ps = (from)->totals.overhead_ps,                                              \
    .totals.off_cpu_ns = (from)->totals.off_cpu_ns, .totals.kernel_ns = (from)->totals.kernel_ns,  \
    .totals.waiting_ns = (from)->totals.waiting_ns

_Static_assert(offsetof(struct kept_totals, events) == offsetof(struct reading, events),
               "a run keeps every time of a reading");

struct kept_row kept_row_from(const struct row *row, uint64_t *events, size_t event_count)
{
    for (size_t i = 0; i < event_count; i++)
        events[i] = row->totals.events[i];
    return (struct kept_row){ SAME_FIELDS(row), .totals.events = events };
}

struct row kept_row_expand(const struct kept_row *kept, size_t event_count)
{
    struct row row = { SAME_FIELDS(kept), .evidence = kept->evidence,
                       .evidence_count = kept->evidence != NULL };

    for (size_t i = 0; i < event_count; i++)
        row.totals.events[i] = kept->totals.events[i];
    return row;
}
