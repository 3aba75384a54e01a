#include "common/analysis/scaling.h"

#include <stdio.h>

#include "common/base/array.h"
#include "common/points/code_points.h"

#define GOOD_EFFICIENCY 0.8

/* More threads may repeat this much of the work without being blamed for it. */
#define EXTRA_WORK_MIN 1.15

/* NULL if there is none. */
static const struct point *find_point(const struct view *view, const char *name)
{
    for (size_t i = 0; i < view->points.count; i++) {
        if (strcmp(view->points.items[i].name, name) == 0)
            return &view->points.items[i];
    }
    return NULL;
}

static void set_steps(const struct sized_run *runs, size_t run_count, struct scaled_point *scaled)
{
    for (size_t run = 0; run < run_count; run++) {
        const struct view *view = runs[run].analysis.view;
        const struct point *point = scaled->point ? find_point(view, scaled->point->name) : NULL;
        struct scaling_step *step = &scaled->steps[run];

        step->seconds = scaled->point ? NAN : view->total_s;
        if (point)
            step->seconds = point->runtime_s;
        step->speedup = point_ratio(scaled->steps[0].seconds, step->seconds);
        step->efficiency = step->speedup * runs[0].threads / runs[run].threads;
    }
}

/* The others slow each thread alike, however many there are. */
static bool grows_with_threads(enum cause cause)
{
    switch (cause) {
    case CAUSE_L3:
    case CAUSE_L4:
    case CAUSE_DRAM:
    case CAUSE_OUTER_MEMORY:
    case CAUSE_SHARING:
    case CAUSE_IMBALANCE:
    case CAUSE_UNEVEN_SPEED:
    case CAUSE_SERIAL:
    case CAUSE_WAITING:
    case CAUSE_OFF_CPU:
    case CAUSE_KERNEL:
    case CAUSE_OVERSUBSCRIBED:
        return true;
    default:
        return false;
    }
}

static void find_obstacle(const struct analysis *largest, const struct point *point,
                          struct scaled_point *scaled)
{
    const struct finding *found = NULL;
    double extra_work = point_ratio(point->flops, scaled->point->flops);
    struct analysed_point analysed;

    analyse_point(largest, point, &analysed);
    for (size_t i = 0; i < analysed.advice.count; i++) {
        const struct finding *finding = &analysed.advice.findings[i];

        if (grows_with_threads(finding->cause) && !found)
            found = finding;
    }
    if (extra_work >= EXTRA_WORK_MIN)
        snprintf(scaled->obstacle, sizeof(scaled->obstacle), "%.2fx the FLOPs", extra_work);
    else if (point_busy_threads(point) <= 1 && !(found && found->cause == CAUSE_WAITING))
        snprintf(scaled->obstacle, sizeof(scaled->obstacle), "%s", cause_texts[CAUSE_SERIAL].title);
    else
        snprintf(scaled->obstacle, sizeof(scaled->obstacle), "%s",
                 cause_texts[found ? found->cause : CAUSE_UNEXPLAINED].title);
}

/* Beyond what perfect scaling would take. */
static double lost_seconds(const struct scaled_point *scaled, size_t last)
{
    return fmax(scaled->steps[last].seconds * (1 - scaled->steps[last].efficiency), 0);
}

static int compare_most_lost_first(const void *left, const void *right, void *last)
{
    const struct scaled_point *a = left, *b = right;
    int order = COMPARE(lost_seconds(b, *(size_t *)last), lost_seconds(a, *(size_t *)last));

    return order ? order : COMPARE(a->point, b->point);
}

int scaling_make(const struct sized_run *runs, size_t run_count, struct scaling *scaling)
{
    const struct points *points = &runs[0].analysis.view->points;
    size_t last = run_count - 1;

    *scaling = (struct scaling){ calloc(points->count + 1, sizeof(*scaling->items)), 1 };
    if (!scaling->items)
        return -ENOMEM;
    set_steps(runs, run_count, scaling->items);
    for (const struct point *point = points->items; point < points->items + points->count;
         point++) {
        const struct point *in_largest = find_point(runs[last].analysis.view, point->name);
        struct scaled_point *scaled = &scaling->items[scaling->count];

        if (is_pseudo_point(point->name) || strcmp(point->name, WHOLE_RUN_NAME) == 0)
            continue;
        scaling->count++;
        scaled->point = point;
        set_steps(runs, run_count, scaled);
        if (in_largest && scaled->steps[last].efficiency < GOOD_EFFICIENCY)
            find_obstacle(&runs[last].analysis, in_largest, scaled);
    }
    qsort_r(scaling->items + 1, scaling->count - 1, sizeof(*scaling->items),
            compare_most_lost_first, &last);
    return 0;
}

struct sized_run sized_run_of(const struct stored_run *stored, const struct view *view,
                              const struct roofs *roofs)
{
    return (struct sized_run){ stored, analysis_of(view, roofs, 0),
                               isnan(view->busy_threads) ? stored->threads : view->busy_threads };
}

static int compare_sizes(const void *left, const void *right)
{
    const struct sized_run *a = left, *b = right;

    return COMPARE(a->threads, b->threads);
}

void sized_runs_sort(struct sized_run *runs, size_t count)
{
    qsort(runs, count, sizeof(*runs), compare_sizes);
}

const char *scaled_point_name(const struct scaled_point *scaled)
{
    return scaled->point ? scaled->point->name : WHOLE_RUN_NAME;
}

bool scaled_point_is_notable(const struct scaled_point *scaled, const struct sized_run *runs,
                             size_t run_count)
{
    const double least_share = 0.01;

    for (size_t run = 0; run < run_count; run++) {
        if (scaled->steps[run].seconds >= least_share * runs[run].analysis.view->total_s)
            return true;
    }
    return false;
}
