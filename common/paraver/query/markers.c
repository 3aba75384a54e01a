/* Bins the bursts that a filter keeps into as many markers as a browser draws quickly. */
#include <sys/param.h>

#include "common/base/array.h"
#include "common/paraver/query/selection.h"

/* A cell is smaller than a marker on the screen, and the cells in use fit in L2. */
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

struct grid_axis {
    uint32_t least_bits;
    uint64_t cells_per_bit; /* with 40 bits of fraction */
};

static struct grid_axis axis_over(struct prv_bounds bounds)
{
    return (struct grid_axis){ bounds.least,
                               ((uint64_t)FINE_SIDE << 40) / ((uint64_t)bounds.span + 1) };
}

static size_t cell_on(struct grid_axis axis, float number)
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
    struct grid_axis x = axis_over(selection->intensity), y = axis_over(selection->gflops);
    size_t count = 0;

    for (uint32_t id = range.first; id < range.end; id++) {
        const struct prv_index_entry *entry = &selection->index->entries[id];

        if (prv_selection_keeps(selection, thread, id))
            batch[count++] = (struct located){ prv_claim(entry->duration_ns, id),
                                               cell_on(y, entry->gflops) * FINE_SIDE +
                                                   cell_on(x, entry->intensity) };
    }
    return count;
}

/* Also gives the first `limit` bursts a marker each, in case there are no more. Working in batches
 * keeps the scan from waiting for the scattered writes to the grid. */
static void fill_grid(struct prv_selection selection, struct cell *grid, size_t limit,
                      struct prv_markers *markers)
{
    struct located batch[BATCH];

    for (size_t t = selection.first_thread; t < selection.end_thread; t++) {
        const struct prv_thread *thread = &selection.index->trace->threads[t];
        struct prv_id_range left = prv_selection_range(&selection, thread);

        while (left.first < left.end) {
            struct prv_id_range next = { left.first,
                                         left.first + MIN(left.end - left.first, BATCH) };
            size_t count = locate(&selection, thread, next, batch);

            for (size_t i = 0; i < count; i++)
                merge(&grid[batch[i].cell], (struct cell){ batch[i].claim, 1 });
            for (size_t i = 0; i < count && markers->selected + i < limit; i++)
                markers->items[markers->selected + i] =
                    (struct prv_marker){ prv_claimant(batch[i].claim), 1 };
            markers->selected += (uint32_t)count;
            left.first = next.end;
        }
    }
}

/* Merges the fine grid into one of that side. Returns how many cells it put in `merged`, or -E2BIG
 * if there are more than `limit`. `slots` has room for the fine grid. */
static int coarsen(const struct cell *grid, size_t side, uint32_t *slots, struct cell *merged,
                   size_t limit)
{
    uint32_t count = 0;

    memset(slots, 0, side * side * sizeof(*slots));
    for (size_t i = 0; i < FINE_CELLS; i++) {
        if (grid[i].count == 0)
            continue;
        size_t y = i / FINE_SIDE * side / FINE_SIDE, x = i % FINE_SIDE * side / FINE_SIDE;
        uint32_t *slot = &slots[y * side + x];
        if (*slot == 0) {
            if (count == limit)
                return -E2BIG;
            merged[count++] = (struct cell){ 0 };
            *slot = count;
        }
        merge(&merged[*slot - 1], grid[i]);
    }
    return (int)count;
}

static int markers_from_grid(const struct cell *grid, size_t limit, struct prv_markers *markers)
{
    uint32_t *slots = calloc(FINE_CELLS, sizeof(*slots));
    struct cell *merged = calloc(limit, sizeof(*merged));
    int result = slots && merged ? 0 : -ENOMEM;

    if (result == 0) {
        int count = -E2BIG;

        for (size_t side = FINE_SIDE; count < 0; side = side * 4 / 5)
            count = coarsen(grid, side, slots, merged, limit);
        markers->count = (size_t)count;
        for (size_t i = 0; i < markers->count; i++)
            markers->items[i] =
                (struct prv_marker){ prv_claimant(merged[i].claim), merged[i].count };
    }
    free(merged);
    free(slots);
    return result;
}

int prv_index_markers(const struct prv_index *index, const struct prv_filter *filter, size_t limit,
                      struct prv_markers *markers)
{
    struct cell *grid = calloc(FINE_CELLS, sizeof(*grid));
    int result = -ENOMEM;

    limit = MIN(MAX(limit, 1), FINE_CELLS);
    *markers = (struct prv_markers){ .items = calloc(limit, sizeof(*markers->items)) };
    if (grid && markers->items) {
        fill_grid(prv_selection_of(index, filter), grid, limit, markers);
        markers->count = markers->selected;
        result = markers->selected > limit ? markers_from_grid(grid, limit, markers) : 0;
    }
    free(grid);
    if (result) {
        free(markers->items);
        *markers = (struct prv_markers){ 0 };
    }
    return result;
}
