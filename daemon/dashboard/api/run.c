/* The routes that look into one run, be it live or stored. */
#include "common/analysis/default_view.h"
#include "common/analysis/to_json.h"
#include "common/base/array.h"
#include "daemon/dashboard/api/bins.h"
#include "daemon/dashboard/api/requested_run.h"

/* Sets the answer, and returns 0; or an error that refuse_run words. */
typedef int run_handler(struct request *request, struct requested_run *run, json_object **answer);

static struct analysis requested_analysis(const struct request *request,
                                          const struct requested_run *run, const struct view *view)
{
    bool is_single = choice_index(request_text(request, "type"), data_type_names) == TYPE_F32;

    return analysis_of(view, &run->roofs, is_single ? 32 : 0);
}

static int put_points(json_object *answer, const struct request *request,
                      const struct analysis *analysis)
{
    const struct points *points = &analysis->view->points;
    const struct plot_window window = { request_number(request, "x_min"),
                                        request_number(request, "x_max"),
                                        request_number(request, "y_min") * 1e9,
                                        request_number(request, "y_max") * 1e9 };
    bool is_binned = points->count > POINTS_SHOWN_MAX && request_number(request, "all") != 1;
    uint32_t *weights = is_binned ? points_bin(points, &window) : NULL;
    struct analysed_point analysed;

    if (is_binned && !weights)
        return -ENOMEM;
    for (size_t i = 0; i < points->count; i++) {
        if (is_binned && !weights[i])
            continue;
        analyse_point(analysis, &points->items[i], &analysed);
        json_object *point = analysis_put_point(answer, analysis, &analysed);
        if (is_binned && weights[i] > 1)
            json_put_count(point, "stands_for", weights[i]);
    }
    free(weights);
    json_put_count(answer, "total", points->count);
    json_put_flag(answer, "binned", is_binned);
    return 0;
}

/* What the page may offer for this run, so that it need know no aggregation by name. */
static void put_choices(json_object *answer, const struct run_traits *run, enum aggregation shown)
{
    json_object *names = json_put(answer, "aggregations", json_object_new_array());
    enum aggregation usual = default_aggregation(run);

    for (enum aggregation aggregation = 0; aggregation < AGGREGATION_COUNT; aggregation++) {
        if (run_rows_give_view(run, aggregation))
            json_put_text(names, NULL, aggregation_names[aggregation]);
    }
    if (usual != NO_AGGREGATION)
        json_put_text(answer, "usual_aggregation", aggregation_names[usual]);
    if (run->has_rows && breakdown_opens(shown))
        json_put_text(answer, "breakdown", shown == AGGREGATE_GLOBAL ? "run" : "region");
}

static int answer_points(struct request *request, struct requested_run *run, json_object **answer)
{
    enum aggregation aggregation;
    const struct view *view;
    int result = request_aggregation(request, &aggregation);

    if (result)
        return result;
    if (aggregation == NO_AGGREGATION || !run_has_view(&run->traits, aggregation))
        aggregation = default_aggregation(&run->traits);
    result = requested_run_view(run, aggregation, &view);
    if (result)
        return result;
    const struct analysis analysis = requested_analysis(request, run, view);
    const char *rows_problem = run->stored ? opened_run_rows_problem(run->stored) : NULL;
    *answer = analysis_to_json(&analysis, &run->description, rows_problem);
    if (run->live) {
        json_put_flag(json_object_object_get(*answer, "run"), "live", true);
        json_put_count(json_object_object_get(*answer, "run"), "snapshots", run->snapshots);
    }
    put_choices(*answer, &run->traits, aggregation);
    return put_points(*answer, request, &analysis);
}

struct breakdown_order {
    const char *region;
    struct breakdown breakdown;
};

static int make_breakdown(struct merged_rows *merged, void *context)
{
    struct breakdown_order *order = context;

    return breakdown_make(merged, order->region, &order->breakdown);
}

static int answer_breakdown(struct request *request, struct requested_run *run,
                            json_object **answer)
{
    struct breakdown_order order = { .region = request_text(request, "region") };
    const struct view *view;
    int result = requested_run_use_rows(run, make_breakdown, &order);

    if (result == 0)
        result = requested_run_view(run, order.region ? AGGREGATE_REGION_MERGED : AGGREGATE_GLOBAL,
                                    &view);
    if (result == 0) {
        const struct analysis analysis = requested_analysis(request, run, view);

        *answer = breakdown_to_json(&order.breakdown, &analysis);
    }
    breakdown_clear(&order.breakdown);
    return result;
}

static json_object *timeline_answer(const char *kind, json_object *series)
{
    json_object *answer = json_object_new_object();

    json_put_text(answer, "kind", kind);
    json_put(answer, "series", series);
    return answer;
}

static int timeline_from_rows(struct merged_rows *merged, void *context)
{
    json_object **answer = context;
    struct points regions;
    int result = aggregate(merged, AGGREGATE_REGION_MERGED, "", &regions);

    if (result == 0 && run_row_kind(merged->run) == ROW_INTERVAL)
        *answer = timeline_answer("intervals", timeline_of_intervals(WHOLE_ROW_NAME, &regions));
    else if (result == 0)
        *answer = timeline_answer("means", timeline_of_means(merged, &regions));
    points_free(&regions);
    return result;
}

static int timeline_from_record(struct requested_run *run, json_object **answer)
{
    const struct view *view;
    int result = requested_run_view(run, run->traits.recorded, &view);

    if (result)
        return result;
    /* carm-roofline sorts merged regions as text, which puts sample_10 before sample_2. */
    bool is_in_order = view->aggregation == AGGREGATE_REGION_PER_THREAD ||
                       (view->points.count && !isnan(view->points.items->time_s));
    if (strcmp(run->description.method, "perf interval") == 0 && is_in_order)
        *answer =
            timeline_answer("intervals", timeline_of_intervals(WHOLE_ROW_NAME, &view->points));
    else
        *answer = timeline_answer("none", json_object_new_array());
    return 0;
}

static int answer_timeline(struct request *request, struct requested_run *run, json_object **answer)
{
    const struct live_run *live = run->live;
    json_object *sampled = NULL;

    (void)request;
    if (!live)
        sampled = timeline_load(run->description.folder, run->description.id);
    else if (live->is_finishing || run_row_kind(&live->run) != ROW_INTERVAL)
        sampled = timeline_to_json(&live->timeline);
    if (sampled) {
        *answer = timeline_answer("sampled", sampled);
        return 0;
    }
    if (!run->traits.has_rows)
        return timeline_from_record(run, answer);
    return requested_run_use_rows(run, timeline_from_rows, answer);
}

static json_object *with_run(struct request *request, run_handler *handle)
{
    const char *id = request_text(request, "run");
    struct requested_run run;
    json_object *answer = NULL;
    int result = requested_run_open(request, request_text(request, "machine"), id, &run);

    if (result == 0)
        result = handle(request, &run, &answer);
    requested_run_close(&run);
    if (result == 0)
        return answer;
    json_object_put(answer);
    return refuse_run(request, result, id);
}

json_object *api_points(struct request *request)
{
    return with_run(request, answer_points);
}

json_object *api_breakdown(struct request *request)
{
    return with_run(request, answer_breakdown);
}

json_object *api_timeline(struct request *request)
{
    return with_run(request, answer_timeline);
}
