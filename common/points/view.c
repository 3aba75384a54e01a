#include "common/points/view.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/points/code_points.h"
#include "common/points/elapsed.h"
#include "common/points/inclusive.h"

struct view view_empty(enum aggregation aggregation)
{
    struct view view = {
        .aggregation = aggregation,
        .total_s = NAN,
        .total_flops = NAN,
        .total_bytes = NAN,
        .busy_threads = NAN,
        .outside_regions_s = NAN,
        .stalled_s = NAN,
    };

    time_parts_forget(view.total_parts);
    return view;
}

static void set_totals(struct view *view, const struct point *global)
{
    view->total_s = global->runtime_s;
    view->total_flops = global->flops;
    view->total_bytes = global->bytes;
    view->total_instructions = global->instructions;
    view->busy_threads = point_busy_threads(global);
    view->usable_cpus = global->usable.cpus * fmax(global->hosts, 1);
    memcpy(view->total_parts, global->time_parts, sizeof(view->total_parts));
}

/* Of the processes that have regions, in the pass that gives the times. NaN if not known. */
static double lifetime_s(const struct merged_rows *merged)
{
    const struct run *run = merged->run;
    struct span *spans =
        run && run->has_regions ? calloc(run->process_count, sizeof(*spans)) : NULL;
    uint32_t timed_pass = merged_rows_timed_pass(merged);
    bool is_known = spans != NULL;
    size_t count = 0;

    for (size_t i = 0; is_known && i < run->process_count; i++) {
        const struct kept_info *info = &run->processes[i]->info;

        if (!run->processes[i]->has_regions || info->pass != timed_pass)
            continue;
        is_known = info->lifetime_ns > 0;
        spans[count++] = (struct span){ .first_ns = info->start_ns,
                                        .last_ns = info->start_ns + info->lifetime_ns,
                                        .busy_ns = info->lifetime_ns };
    }
    double seconds = is_known ? (double)spans_elapsed_ns(spans, count) / (double)NS_PER_S : NAN;
    free(spans);
    return seconds;
}

static int make_inclusive_points(struct merged_rows *merged, const char *app_name,
                                 struct view *view)
{
    struct points functions;
    int result = aggregate(merged, AGGREGATE_FUNCTION, app_name, &functions);

    if (result == 0)
        result = points_name(&functions, app_name);
    if (result == 0)
        result = inclusive_points_make(&merged->run->call_graph, &functions, view->total_s,
                                       app_name, &view->points);
    points_free(&functions);
    return result;
}

/* In the pass that gives the times. NaN if no process has told. */
static double stalled_s(const struct merged_rows *merged)
{
    const struct run *run = merged->run;
    struct span *spans = run ? calloc(run->process_count, sizeof(*spans)) : NULL;
    uint32_t timed_pass = merged_rows_timed_pass(merged);
    size_t count = 0;

    for (size_t i = 0; spans && i < run->process_count; i++) {
        const struct kept_info *info = &run->processes[i]->info;

        if (info->pass == timed_pass && info->stalled_ns > 0)
            spans[count++] =
                (struct span){ .first_ns = info->start_ns,
                               .last_ns = info->start_ns + info->lifetime_ns + info->stalled_ns,
                               .busy_ns = info->stalled_ns };
    }
    double seconds = count ? (double)spans_elapsed_ns(spans, count) / (double)NS_PER_S : NAN;
    free(spans);
    return seconds;
}

static int make_points(struct merged_rows *merged, const char *app_name, struct view *view)
{
    struct points global;
    int result = aggregate(merged, AGGREGATE_GLOBAL, app_name, &global);

    if (result == 0 && global.count) {
        double outside_s = lifetime_s(merged) - global.items->runtime_s;

        set_totals(view, global.items);
        view->stalled_s = stalled_s(merged);
        view->outside_regions_s = outside_s < 0 ? 0 : outside_s;
        if (view->aggregation == AGGREGATE_GLOBAL) {
            view->points = global;
            return 0;
        }
        if (view->aggregation == AGGREGATE_INCLUSIVE)
            result = make_inclusive_points(merged, app_name, view);
        else
            result = aggregate(merged, view->aggregation, app_name, &view->points);
    }
    points_free(&global);
    return result;
}

int view_make(struct merged_rows *merged, enum aggregation aggregation, const char *app_name,
              struct view *view)
{
    *view = view_empty(aggregation);
    view->is_counted_by_engine = merged->run && !run_counts_only_totals(merged->run);
    int result = make_points(merged, app_name, view);
    if (result == 0)
        result = mpi_time_measure(merged, &view->mpi);
    if (result == 0)
        openmp_time_measure(merged, &view->openmp);
    if (result == 0)
        result = points_name(&view->points, app_name);
    if (result)
        view_clear(view);
    return result;
}

void view_clear(struct view *view)
{
    points_free(&view->points);
    *view = view_empty(view->aggregation);
}

size_t view_bytes(const struct view *view)
{
    /* The place and the short name of code take about as much again as its label. */
    enum { COPIES_OF_LABEL = 3, ALLOCATION_OVERHEAD = 32 };
    size_t bytes = view->points.count * (sizeof(struct point) + ALLOCATION_OVERHEAD);

    for (size_t i = 0; i < view->points.count; i++) {
        const struct point *point = &view->points.items[i];

        bytes += strlen(point->label) * (point->place.function ? COPIES_OF_LABEL : 1);
        bytes += point->loops.count * sizeof(struct point_loop);
    }
    return bytes;
}

struct run_traits run_traits_of(const struct run *run, enum aggregation recorded)
{
    struct run_traits traits = {
        .recorded = recorded,
        .has_rows = true,
        .has_regions = run->has_regions,
        .counts_only_totals = run_counts_only_totals(run),
    };

    for (size_t i = 0; run->has_other_rows && !traits.has_code_rows && i < run->row_count; i++)
        traits.has_code_rows = run->rows[i]->row.kind == ROW_CODE;
    traits.has_calls = traits.has_code_rows && run->call_graph.count > 0;
    return traits;
}

bool run_rows_give_view(const struct run_traits *run, enum aggregation aggregation)
{
    if (!run->has_rows || aggregation == NO_AGGREGATION)
        return false;
    if (aggregation == AGGREGATE_INCLUSIVE)
        return run->has_calls;
    return run->has_code_rows || !aggregation_is_by_code(aggregation);
}

bool run_has_view(const struct run_traits *run, enum aggregation aggregation)
{
    return run_rows_give_view(run, aggregation) ||
           (run->has_record && aggregation == run->recorded);
}
