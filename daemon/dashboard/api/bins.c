#include "daemon/dashboard/api/bins.h"

#include <sys/param.h>

#include "common/base/array.h"

enum {
    FINEST_GRID = 1024,
    AXES = 2,
    UNPLOTTED_SHOWN_MAX = 200, /* for the table */
    CELLS_MAX = MARKS_SHOWN_MAX - UNPLOTTED_SHOWN_MAX - 2 * AXES,
};

struct place {
    size_t mark;
    double at[AXES]; /* logarithms */
};

struct cloud {
    struct place *places;
    size_t count;
    size_t least[AXES], most[AXES]; /* indexes into places */
};

static bool is_inside(const struct mark *mark, const struct window *window)
{
    return !(mark->intensity < window->x_min || mark->intensity > window->x_max ||
             mark->flops_per_second < window->y_min || mark->flops_per_second > window->y_max);
}

static void cloud_add(struct cloud *cloud, size_t index, const struct mark *mark)
{
    struct place *place = &cloud->places[cloud->count];

    *place = (struct place){ index, { log(mark->intensity), log(mark->flops_per_second) } };
    for (size_t axis = 0; axis < AXES; axis++) {
        if (place->at[axis] < cloud->places[cloud->least[axis]].at[axis])
            cloud->least[axis] = cloud->count;
        if (place->at[axis] > cloud->places[cloud->most[axis]].at[axis])
            cloud->most[axis] = cloud->count;
    }
    cloud->count++;
}

static size_t cell_of(const struct cloud *cloud, size_t index, size_t side)
{
    size_t cell = 0;

    for (size_t axis = 0; axis < AXES; axis++) {
        double low = cloud->places[cloud->least[axis]].at[axis];
        double span = cloud->places[cloud->most[axis]].at[axis] - low;
        double share = span > 0 ? (cloud->places[index].at[axis] - low) / span : 0;

        cell = cell * side + MIN((size_t)(share * (double)side), side - 1);
    }
    return cell;
}

/* Sets each cell to 1 + the index of its longest-running mark. False if too many are in use. */
static bool choose_leaders(const struct marks *marks, const struct cloud *cloud, size_t side,
                           uint32_t *cells)
{
    size_t used = 0;

    memset(cells, 0, side * side * sizeof(*cells));
    for (size_t i = 0; i < cloud->count && used <= CELLS_MAX; i++) {
        uint32_t *cell = &cells[cell_of(cloud, i, side)];
        size_t mark = cloud->places[i].mark;

        used += *cell == 0;
        if (*cell == 0 || marks->items[mark].seconds > marks->items[*cell - 1].seconds)
            *cell = (uint32_t)mark + 1;
    }
    return used <= CELLS_MAX;
}

static bool is_extreme(const struct cloud *cloud, size_t index)
{
    return index == cloud->least[0] || index == cloud->most[0] || index == cloud->least[1] ||
           index == cloud->most[1];
}

static int bin_cloud(const struct marks *marks, const struct cloud *cloud, uint32_t *weights)
{
    uint32_t *cells = malloc(sizeof(*cells) * FINEST_GRID * FINEST_GRID);
    size_t side = FINEST_GRID;

    if (!cells)
        return -ENOMEM;
    while (!choose_leaders(marks, cloud, side, cells))
        side = side * 4 / 5;
    for (size_t i = 0; i < cloud->count; i++) {
        bool stands_alone = cloud->count <= CELLS_MAX || is_extreme(cloud, i);

        weights[stands_alone ? cloud->places[i].mark : cells[cell_of(cloud, i, side)] - 1]++;
    }
    free(cells);
    return 0;
}

uint32_t *marks_bin(const struct marks *marks, const struct window *window)
{
    uint32_t *weights = calloc(marks->count + 1, sizeof(*weights));
    struct cloud cloud = { .places = calloc(marks->count + 1, sizeof(struct place)) };
    size_t unplotted = 0;

    for (size_t i = 0; weights && cloud.places && i < marks->count; i++) {
        const struct mark *mark = &marks->items[i];

        if (!mark_is_plotted(mark))
            weights[i] = unplotted++ < UNPLOTTED_SHOWN_MAX;
        else if (is_inside(mark, window))
            cloud_add(&cloud, i, mark);
    }
    if (!cloud.places || (cloud.count && bin_cloud(marks, &cloud, weights))) {
        free(weights);
        weights = NULL;
    }
    free(cloud.places);
    return weights;
}
