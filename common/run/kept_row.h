/* A row as a run holds it, with room for only as many counts as its process has events. A run can
 * have millions. The fields mean what they do in `struct row` and `struct reading`. */
#pragma once

#include "common/measurement/measurement.h"

struct kept_totals {
    uint64_t time_ns, uncounted_ns, scaled_ns, overhead_ps, off_cpu_ns, kernel_ns, waiting_ns;
    uint64_t *events; /* borrowed from the run */
};

struct kept_row {
    struct thread_info thread;
    uint32_t id, parent;
    enum row_kind kind;
    uint32_t busy_cores;
    bool outermost, open, incomplete;
    char *name;
    uint64_t calls, first_ns, last_ns, instructions;
    struct kept_totals totals;
    struct site_evidence *evidence; /* the run's; NULL if the row has none */
};

/* Whether its thread never began the region there, and so worked for one that did. */
static inline bool row_only_helped(const struct kept_row *row)
{
    return row->kind == ROW_REGION && row->calls == 0;
}

/* `events` is the room for its `event_count` counts. It borrows the name, and leaves out the
 * evidence. */
struct kept_row kept_row_from(const struct row *row, uint64_t *events, size_t event_count);

struct row kept_row_expand(const struct kept_row *kept, size_t event_count);
