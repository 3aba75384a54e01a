/* Bins the bursts that a filter keeps by thread and time. */
#include <sys/param.h>

#include "common/base/array.h"
#include "common/paraver/view/selection.h"

struct lane {
    uint32_t *cells;
    float *filled; /* the share of each cell that its burst fills */
};

size_t prv_timeline_row_start(const struct prv_timeline *timeline, size_t row)
{
    return timeline->first_thread + row * timeline->thread_count / MAX(timeline->rows, 1);
}

/* `from` and `to` are in columns, and inside the timeline. */
static void paint(struct lane row, uint32_t id, double from, double to)
{
    for (int64_t column = (int64_t)from; (double)column < to; column++) {
        float share = (float)(MIN(to, (double)(column + 1)) - MAX(from, (double)column));

        if (share > row.filled[column]) {
            row.filled[column] = share;
            row.cells[column] = id;
        }
    }
}

static void paint_thread(struct prv_selection selection, const struct prv_timeline *timeline,
                         const struct prv_thread *thread, struct lane row)
{
    const struct prv_view *view = selection.view;
    struct prv_id_range range = prv_selection_range(&selection, thread);
    uint32_t first = prv_first_start_after(view, thread, timeline->from_ns) - 1;
    uint32_t end = prv_first_start_after(view, thread, timeline->to_ns - 1);
    uint32_t last = thread->first_burst + thread->burst_count - 1;
    double columns = (double)timeline->columns;
    double span_ns = (double)(timeline->to_ns - timeline->from_ns);
    int64_t origin_ns = (int64_t)timeline->from_ns;

    for (uint32_t id = MAX(first, range.first); id < MIN(end, range.end); id++) {
        if (!prv_selection_keeps(&selection, thread, id))
            continue;
        uint64_t end_ns = id < last ? view->spots[id + 1].start_ns
                                    : thread->bursts[thread->burst_count - 1].end_ns;
        /* Dividing last keeps a burst that ends on a column's edge out of the next column. */
        double from = (double)((int64_t)view->spots[id].start_ns - origin_ns) * columns / span_ns;
        double to = (double)((int64_t)end_ns - origin_ns) * columns / span_ns;

        paint(row, id, MAX(from, 0), MIN(to, columns));
    }
}

int prv_view_timeline(const struct prv_view *view, const struct prv_filter *filter,
                      struct prv_timeline *timeline)
{
    struct prv_selection selection = prv_selection_of(view, filter);
    float filled[PRV_TIMELINE_SIDE_MAX];

    timeline->to_ns = MAX(MIN(timeline->to_ns, view->trace->end_ns), 1);
    timeline->from_ns = MIN(timeline->from_ns, timeline->to_ns - 1);
    timeline->first_thread = selection.first_thread;
    timeline->thread_count = selection.end_thread - selection.first_thread;
    timeline->columns = MIN(MAX(timeline->columns, 1), PRV_TIMELINE_SIDE_MAX);
    timeline->rows = MIN(MAX(timeline->rows, 1), PRV_TIMELINE_SIDE_MAX);
    timeline->rows = MIN(timeline->rows, timeline->thread_count);
    timeline->cells = calloc(timeline->rows * timeline->columns + 1, sizeof(*timeline->cells));
    if (!timeline->cells)
        return -ENOMEM;
    for (size_t index = 0; index < timeline->rows; index++) {
        struct lane row = { &timeline->cells[index * timeline->columns], filled };

        for (size_t column = 0; column < timeline->columns; column++) {
            row.cells[column] = PRV_NO_BURST;
            row.filled[column] = 0;
        }
        for (size_t t = prv_timeline_row_start(timeline, index);
             t < prv_timeline_row_start(timeline, index + 1); t++)
            paint_thread(selection, timeline, &view->trace->threads[t], row);
    }
    return 0;
}
