/* Bins the bursts that a filter keeps by thread and time. */
#include <sys/param.h>

#include "common/base/array.h"
#include "common/paraver/query/selection.h"

size_t prv_timeline_row_start(const struct prv_timeline *timeline, size_t row)
{
    return timeline->first_thread + row * timeline->thread_count / MAX(timeline->rows, 1);
}

/* `from` and `to` are in columns, and inside the timeline. */
static void paint(uint64_t *claims, uint32_t id, double from, double to)
{
    for (int column = (int)from; column < to; column++) {
        uint64_t claim = prv_claim((float)(MIN(to, column + 1) - MAX(from, column)), id);

        claims[column] = MAX(claims[column], claim);
    }
}

static void paint_thread(struct prv_selection selection, const struct prv_timeline *timeline,
                         const struct prv_thread *thread, uint64_t *claims)
{
    const struct prv_index *index = selection.index;
    struct prv_id_range range = prv_selection_range(&selection, thread);
    uint32_t first = MAX(range.first, prv_first_start_after(index, thread, timeline->from_ns) - 1);
    uint32_t end = MIN(range.end, prv_first_start_after(index, thread, timeline->to_ns - 1));
    uint32_t last = thread->first_burst + thread->burst_count - 1;
    double columns = (double)timeline->columns;
    double span_ns = (double)(timeline->to_ns - timeline->from_ns);
    float columns_per_ns = (float)(columns / span_ns);
    /* The column in which the last painted burst ended, when it ends, and the best burst since. */
    size_t column = 0;
    uint64_t edge_ns = 0, best = 0;

    for (uint32_t id = first; id < end; id++) {
        const struct prv_index_entry *entry = &index->entries[id];

        if (!prv_selection_keeps(&selection, thread, id))
            continue;
        uint64_t end_ns =
            id < last ? entry[1].start_ns : thread->bursts[id - thread->first_burst].end_ns;
        if (end_ns <= edge_ns) {
            uint64_t claim = prv_claim(entry->duration_ns * columns_per_ns, id);

            best = MAX(best, claim);
            continue;
        }
        claims[column] = MAX(claims[column], best);
        best = 0;
        /* Dividing last keeps a burst that ends on a column's edge out of the next column. */
        double from = (double)(int64_t)(entry->start_ns - timeline->from_ns) * columns / span_ns;
        double to = (double)(int64_t)(end_ns - timeline->from_ns) * columns / span_ns;
        to = MIN(MAX(to, 0), columns);
        paint(claims, id, MAX(from, 0), to);
        column = (size_t)MIN(to, columns - 1);
        edge_ns = timeline->from_ns + (uint64_t)((double)(column + 1) * span_ns / columns);
    }
    claims[column] = MAX(claims[column], best);
}

int prv_index_timeline(const struct prv_index *index, const struct prv_filter *filter,
                       struct prv_timeline *timeline)
{
    struct prv_selection selection = prv_selection_of(index, filter);
    uint64_t claims[PRV_TIMELINE_SIDE_MAX];

    timeline->to_ns = MAX(MIN(timeline->to_ns, index->trace->end_ns), 1);
    timeline->from_ns = MIN(timeline->from_ns, timeline->to_ns - 1);
    timeline->first_thread = selection.first_thread;
    timeline->thread_count = selection.end_thread - selection.first_thread;
    timeline->columns = MIN(MAX(timeline->columns, 1), PRV_TIMELINE_SIDE_MAX);
    timeline->rows = MIN(MAX(timeline->rows, 1), PRV_TIMELINE_SIDE_MAX);
    timeline->rows = MIN(timeline->rows, timeline->thread_count);
    timeline->cells = calloc(timeline->rows * timeline->columns + 1, sizeof(*timeline->cells));
    if (!timeline->cells)
        return -ENOMEM;
    for (size_t row = 0; row < timeline->rows; row++) {
        memset(claims, 0, timeline->columns * sizeof(*claims));
        for (size_t t = prv_timeline_row_start(timeline, row);
             t < prv_timeline_row_start(timeline, row + 1); t++)
            paint_thread(selection, timeline, &index->trace->threads[t], claims);
        for (size_t column = 0; column < timeline->columns; column++)
            timeline->cells[row * timeline->columns + column] = prv_claimant(claims[column]);
    }
    return 0;
}
