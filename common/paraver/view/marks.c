/* Bins the bursts that a filter keeps into as many marks as a browser draws quickly. */
#include <sys/param.h>

#include "common/base/array.h"
#include "common/paraver/view/selection.h"

/* About two pixels a cell, and small enough for the last-level cache. */
enum { FINE_SIDE = 512, FINE_CELLS = FINE_SIDE * FINE_SIDE };

struct cell {
    struct prv_mark mark;
    float duration_ns; /* of the mark's burst */
};

/* The bits of a positive float rise with its logarithm, near enough for a grid, and cost nothing.
 */
struct axis {
    uint32_t least_bits;
    uint64_t cells_per_bit; /* with 40 bits of fraction */
};

static uint32_t bits_of(float number)
{
    uint32_t bits;

    memcpy(&bits, &number, sizeof(bits));
    return bits;
}

static struct axis axis_over(float least, float most)
{
    uint64_t span = least < most ? bits_of(most) - bits_of(least) : 0;

    return (struct axis){ bits_of(least), ((uint64_t)FINE_SIDE << 40) / (span + 2) };
}

static size_t cell_on(struct axis axis, float number)
{
    return (bits_of(number) - axis.least_bits) * axis.cells_per_bit >> 40;
}

static void merge(struct cell *cell, struct cell part)
{
    cell->mark.count += part.mark.count;
    if (part.duration_ns > cell->duration_ns) {
        cell->duration_ns = part.duration_ns;
        cell->mark.burst = part.mark.burst;
    }
}

/* Also gives the first `limit` bursts a mark each, in case there are no more. */
static void fill_grid(struct prv_selection selection, struct cell *grid, size_t limit,
                      struct prv_marks *marks)
{
    const struct prv_view *view = selection.view;
    struct axis x = axis_over(MAX(selection.least_intensity, (float)view->extent.least_intensity),
                              MIN(selection.most_intensity, (float)view->extent.most_intensity));
    struct axis y = axis_over(MAX(selection.least_gflops, (float)view->extent.least_gflops),
                              MIN(selection.most_gflops, (float)view->extent.most_gflops));
    uint32_t selected = 0;

    for (size_t t = selection.first_thread; t < selection.end_thread; t++) {
        const struct prv_thread *thread = &view->trace->threads[t];
        struct prv_id_range range = prv_selection_range(&selection, thread);

        for (uint32_t id = range.first; id < range.end; id++) {
            const struct prv_spot *spot = &view->spots[id];

            if (!prv_selection_keeps(&selection, thread, id))
                continue;
            if (selected < limit)
                marks->items[selected] = (struct prv_mark){ id, 1 };
            selected++;
            merge(&grid[cell_on(y, spot->gflops) * FINE_SIDE + cell_on(x, spot->intensity)],
                  (struct cell){ { id, 1 }, spot->duration_ns });
        }
    }
    marks->selected = selected;
}

/* False if that side needs more than `limit` marks. `slots` has room for the fine grid. */
static bool coarsen(const struct cell *grid, size_t side, uint32_t *slots, struct cell *merged,
                    size_t limit, size_t *count)
{
    memset(slots, 0, side * side * sizeof(*slots));
    *count = 0;
    for (size_t i = 0; i < FINE_CELLS; i++) {
        if (grid[i].mark.count == 0)
            continue;
        uint32_t *slot =
            &slots[i / FINE_SIDE * side / FINE_SIDE * side + i % FINE_SIDE * side / FINE_SIDE];
        if (*slot == 0) {
            if (*count == limit)
                return false;
            merged[*count] = (struct cell){ 0 };
            *slot = (uint32_t)++ * count;
        }
        merge(&merged[*slot - 1], grid[i]);
    }
    return true;
}

static int marks_from_grid(const struct cell *grid, size_t limit, struct prv_marks *marks)
{
    uint32_t *slots = calloc(FINE_CELLS, sizeof(*slots));
    struct cell *merged = calloc(limit, sizeof(*merged));
    int result = slots && merged ? 0 : -ENOMEM;

    if (result == 0) {
        for (size_t side = FINE_SIDE; !coarsen(grid, side, slots, merged, limit, &marks->count);)
            side = side * 4 / 5;
        for (size_t i = 0; i < marks->count; i++)
            marks->items[i] = merged[i].mark;
    }
    free(merged);
    free(slots);
    return result;
}

int prv_view_marks(const struct prv_view *view, const struct prv_filter *filter, size_t limit,
                   struct prv_marks *marks)
{
    struct cell *grid = calloc(FINE_CELLS, sizeof(*grid));
    int result = -ENOMEM;

    limit = MIN(MAX(limit, 1), FINE_CELLS);
    *marks = (struct prv_marks){ .items = calloc(limit, sizeof(*marks->items)) };
    if (grid && marks->items) {
        fill_grid(prv_selection_of(view, filter), grid, limit, marks);
        marks->count = marks->selected;
        result = marks->selected > limit ? marks_from_grid(grid, limit, marks) : 0;
    }
    free(grid);
    if (result) {
        free(marks->items);
        *marks = (struct prv_marks){ 0 };
    }
    return result;
}
