#include "daemon/dashboard/api/bins.h"

#include <sys/param.h>

#include "common/analysis/first_steps.h"
#include "common/base/array.h"

enum {
    FINEST_GRID = 1024,
    AXES = 2,
    UNPLOTTED_SHOWN_MAX = 200, /* for the table */
    CELLS_MAX = POINTS_SHOWN_MAX - UNPLOTTED_SHOWN_MAX - 2 * AXES - FIRST_STEPS_MAX,
};

struct position {
    size_t point;
    double at[AXES]; /* logarithms */
};

struct cloud {
    struct position *positions;
    size_t count;
    size_t least[AXES], most[AXES]; /* indexes into positions */
};

static bool is_inside(const struct point *point, const struct plot_window *window)
{
    return !(point->intensity < window->x_min || point->intensity > window->x_max ||
             point->flops_per_second < window->y_min || point->flops_per_second > window->y_max);
}

static void cloud_add(struct cloud *cloud, size_t index, const struct point *point)
{
    struct position *position = &cloud->positions[cloud->count];

    *position = (struct position){ index, { log(point->intensity), log(point->flops_per_second) } };
    for (size_t axis = 0; axis < AXES; axis++) {
        if (position->at[axis] < cloud->positions[cloud->least[axis]].at[axis])
            cloud->least[axis] = cloud->count;
        if (position->at[axis] > cloud->positions[cloud->most[axis]].at[axis])
            cloud->most[axis] = cloud->count;
    }
    cloud->count++;
}

static size_t cell_of(const struct cloud *cloud, size_t index, size_t side)
{
    size_t cell = 0;

    for (size_t axis = 0; axis < AXES; axis++) {
        double low = cloud->positions[cloud->least[axis]].at[axis];
        double span = cloud->positions[cloud->most[axis]].at[axis] - low;
        double share = span > 0 ? (cloud->positions[index].at[axis] - low) / span : 0;

        cell = cell * side + MIN((size_t)(share * (double)side), side - 1);
    }
    return cell;
}

/* Sets each cell to 1 + the index of its longest-running point. False if too many are in use. */
static bool choose_leaders(const struct points *points, const struct cloud *cloud, size_t side,
                           uint32_t *cells)
{
    size_t used = 0;

    memset(cells, 0, side * side * sizeof(*cells));
    for (size_t i = 0; i < cloud->count && used <= CELLS_MAX; i++) {
        uint32_t *cell = &cells[cell_of(cloud, i, side)];
        size_t point = cloud->positions[i].point;

        used += *cell == 0;
        if (*cell == 0 || points->items[point].runtime_s > points->items[*cell - 1].runtime_s)
            *cell = (uint32_t)point + 1;
    }
    return used <= CELLS_MAX;
}

static bool is_extreme(const struct cloud *cloud, size_t index)
{
    return index == cloud->least[0] || index == cloud->most[0] || index == cloud->least[1] ||
           index == cloud->most[1];
}

static int bin_cloud(const struct points *points, const struct cloud *cloud, uint32_t *weights)
{
    uint32_t *cells = malloc(sizeof(*cells) * FINEST_GRID * FINEST_GRID);
    size_t side = FINEST_GRID;

    if (!cells)
        return -ENOMEM;
    while (!choose_leaders(points, cloud, side, cells))
        side = side * 4 / 5;
    for (size_t i = 0; i < cloud->count; i++) {
        bool stands_alone = cloud->count <= CELLS_MAX || is_extreme(cloud, i);

        weights[stands_alone ? cloud->positions[i].point : cells[cell_of(cloud, i, side)] - 1]++;
    }
    free(cells);
    return 0;
}

uint32_t *points_bin(const struct points *points, const struct plot_window *window)
{
    uint32_t *weights = calloc(points->count + 1, sizeof(*weights));
    struct cloud cloud = { .positions = calloc(points->count + 1, sizeof(struct position)) };
    size_t unplotted = 0;

    for (size_t i = 0; weights && cloud.positions && i < points->count; i++) {
        const struct point *point = &points->items[i];

        if (!point_is_plotted(point))
            weights[i] = unplotted++ < UNPLOTTED_SHOWN_MAX;
        else if (is_inside(point, window))
            cloud_add(&cloud, i, point);
    }
    if (!cloud.positions || (cloud.count && bin_cloud(points, &cloud, weights))) {
        free(weights);
        weights = NULL;
    }
    free(cloud.positions);
    return weights;
}
