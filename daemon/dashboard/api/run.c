/* The routes that look into one run, be it live or stored, and the one that removes it. */
#include <sys/param.h>

#include "common/analysis/default_view.h"
#include "common/analysis/first_steps.h"
#include "common/analysis/to_json.h"
#include "common/base/array.h"
#include "common/listing/point_code.h"
#include "common/store/remove.h"
#include "daemon/dashboard/api/bins.h"
#include "daemon/dashboard/api/requested_run.h"

static struct analysis requested_analysis(const struct request *request,
                                          const struct requested_run *run, const struct view *view)
{
    bool is_single = choice_index(request_text(request, "type"), data_type_names) == TYPE_F32;

    return analysis_of(view, &run->roofs, is_single ? 32 : 0);
}

/* The page must have the points that its first steps are about, whatever its bins and its zoom. */
static void keep_first_steps(const struct analysis *analysis, uint32_t *weights)
{
    const struct first_steps steps = first_steps_of(analysis);

    for (size_t i = 0; i < steps.count; i++)
        weights[steps.items[i].point_index] = MAX(weights[steps.items[i].point_index], 1);
}

static int put_points(json_object *answer, const struct request *request,
                      const struct analysis *analysis, bool has_calls)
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
    if (is_binned)
        keep_first_steps(analysis, weights);
    for (size_t i = 0; i < points->count; i++) {
        if (is_binned && !weights[i])
            continue;
        analyse_point(analysis, &points->items[i], &analysed);
        json_object *point = analysis_put_point(answer, analysis, &analysed);
        if (is_binned && weights[i] > 1)
            json_put_count(point, "stands_for", weights[i]);
        if (has_calls && point_has_callers(analysis->view, analysed.point))
            json_put_flag(point, "has_callers", true);
        if (has_calls && point_has_listing(analysis->view, analysed.point))
            json_put_flag(point, "has_listing", true);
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
    int result = requested_run_aggregation(request, run, &aggregation);

    if (result == 0)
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
    return put_points(*answer, request, &analysis, run->stored && run->traits.has_calls);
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

json_object *api_points(struct request *request)
{
    return answer_about_run(request, answer_points);
}

json_object *api_breakdown(struct request *request)
{
    return answer_about_run(request, answer_breakdown);
}

static json_object *remove_stored(struct request *request, const struct stored_run *run)
{
    int result = stored_run_remove(run);

    if (result == -EBUSY)
        return request_fail(request, HTTP_CONFLICT,
                            "the run is still being stored; remove it when that is done");
    if (result == -ESTALE)
        return refuse_run(request, result, run->id);
    if (result)
        return request_fail(request, HTTP_SERVER_ERROR,
                            "cannot remove the run: %s; %s must be writable, with room for a copy "
                            "of " APPLICATIONS_FILE,
                            strerror(-result), run->folder);
    catalog_refresh(&request->dashboard->catalog);
    return stored_run_to_json(run);
}

json_object *api_remove_run(struct request *request)
{
    const char *id = request_text(request, "run");
    struct requested_run run;
    json_object *answer;
    int result = requested_run_open(request, request_text(request, "machine"), id, &run);

    if (result)
        answer = refuse_run(request, result, id);
    else if (run.live)
        answer = request_fail(request, HTTP_CONFLICT,
                              "the run has not ended; end its program, and then remove it");
    else
        answer = remove_stored(request, &run.description);
    requested_run_close(&run);
    return answer;
}
