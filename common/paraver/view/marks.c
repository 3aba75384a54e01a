/* Bins the bursts that a filter keeps into as many marks as a browser draws quickly. */
#include <sys/param.h>

#include "common/base/array.h"
#include "common/paraver/view/selection.h"

/* A cell is smaller than a mark on the screen, and the cells in use fit in L2. */
enum { FINE_SIDE = 256, FINE_CELLS = FINE_SIDE * FINE_SIDE };

struct cell {
    uint64_t claim; /* by duration */
    uint32_t count;
};

enum { BATCH = 512 };

struct located {
    uint64_t claim;
    size_t cell;
};

struct axis {
    uint32_t least_bits;
    uint64_t cells_per_bit; /* with 40 bits of fraction */
};

static struct axis axis_over(struct prv_bounds bounds)
{
    return (struct axis){ bounds.least, ((uint64_t)FINE_SIDE << 40) / ((uint64_t)bounds.span + 1) };
}

static size_t cell_on(struct axis axis, float number)
{
    return (prv_bits_of(number) - axis.least_bits) * axis.cells_per_bit >> 40;
}

static void merge(struct cell *cell, struct cell part)
{
    cell->count += part.count;
    cell->claim = MAX(cell->claim, part.claim);
}

/* Returns how many bursts of the range, which is at most a batch, are kept. */
static size_t locate(const struct prv_selection *selection, const struct prv_thread *thread,
                     struct prv_id_range range, struct located *restrict batch)
{
    struct axis x = axis_over(selection->intensity), y = axis_over(selection->gflops);
    size_t count = 0;

    for (uint32_t id = range.first; id < range.end; id++) {
        const struct prv_spot *spot = &selection->view->spots[id];

        if (prv_selection_keeps(selection, thread, id))
            batch[count++] = (struct located){ prv_claim(spot->duration_ns, id),
                                               cell_on(y, spot->gflops) * FINE_SIDE +
                                                   cell_on(x, spot->intensity) };
    }
    return count;
}

/* Also gives the first `limit` bursts a mark each, in case there are no more. Working in batches
 * keeps the scan from waiting for the scattered writes to the grid. */
static void fill_grid(struct prv_selection selection, struct cell *grid, size_t limit,
                      struct prv_marks *marks)
{
    struct located batch[BATCH];

    for (size_t t = selection.first_thread; t < selection.end_thread; t++) {
        const struct prv_thread *thread = &selection.view->trace->threads[t];
        struct prv_id_range left = prv_selection_range(&selection, thread);

        while (left.first < left.end) {
            struct prv_id_range next = { left.first,
                                         left.first + MIN(left.end - left.first, BATCH) };
            size_t count = locate(&selection, thread, next, batch);

            for (size_t i = 0; i < count; i++)
                merge(&grid[batch[i].cell], (struct cell){ batch[i].claim, 1 });
            for (size_t i = 0; i < count && marks->selected + i < limit; i++)
                marks->items[marks->selected + i] =
                    (struct prv_mark){ prv_claimant(batch[i].claim), 1 };
            marks->selected += (uint32_t)count;
            left.first = next.end;
        }
    }
}

/* False if that side needs more than `limit` marks. `slots` has room for the fine grid. */
static bool coarsen(const struct cell *grid, size_t side, uint32_t *slots, struct cell *merged,
                    size_t limit, size_t *count)
{
    memset(slots, 0, side * side * sizeof(*slots));
    *count = 0;
    for (size_t i = 0; i < FINE_CELLS; i++) {
        if (grid[i].count == 0)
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
            marks->items[i] = (struct prv_mark){ prv_claimant(merged[i].claim), merged[i].count };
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
