/* The routes that look into the trace of Paraver mode. */
#include <errno.h>
#include <sys/param.h>

#include "common/paraver/query/json.h"
#include "daemon/dashboard/api/api.h"

enum { USUAL_COLUMNS = 1000, USUAL_ROWS = 64, CELLS_MAX = 1 << 20 };

/* What a request asks for, or the refusal of its first bad parameter. */
struct query {
    struct request *request;
    json_object *refusal;
    const struct prv_index *index;
    struct prv_filter filter;
    enum prv_coloring coloring;
};

static json_object *refuse_outside_paraver_mode(struct request *request)
{
    return request_fail(request, HTTP_NOT_FOUND,
                        "there is no trace; start carm gui with --paraver-trace");
}

json_object *refuse_without_trace(struct request *request)
{
    const struct served_trace *served = request->dashboard->trace;

    if (!served)
        return refuse_outside_paraver_mode(request);
    if (!served->is_loaded)
        return request_fail(request, HTTP_CONFLICT, "the trace is still being read; ask again");
    if (!served->index)
        return request_fail(request, HTTP_CONFLICT, "%s",
                            prv_error_text(&served->messages, -ENOMEM));
    return NULL;
}

static void put_controls(json_object *answer, const struct served_trace *served)
{
    const struct prv_index *index = served->index;
    struct prv_filter all = prv_filter_default(index, false);
    struct prv_filter painted = prv_filter_default(index, true);
    json_object *colorings = json_put(answer, "colorings", json_object_new_object());

    for (size_t i = 0; i < PRV_COLORING_COUNT; i++)
        json_put_text(colorings, prv_coloring_names[i], prv_coloring_titles[i]);
    json_put_count(answer, "plotted", index->plotted_count);
    json_put(answer, "filter", prv_filter_to_json(&all));
    if (!served->window)
        return;
    json_put(answer, "window_filter", prv_filter_to_json(&painted));
    json_object *unknown = json_put(answer, "unknown_to_window", json_object_new_object());
    json_put_count(unknown, "uncovered", index->uncovered_count);
    json_put_count(unknown, "unlabelled", index->unlabelled_count);
    json_put_flag(unknown, "are_plotted", !served->window->has_codes);
    json_put_flag(answer, "use_semantic_window", served->options.uses_semantic_window);
}

json_object *api_trace(struct request *request)
{
    const struct served_trace *served = request->dashboard->trace;

    if (!served)
        return refuse_outside_paraver_mode(request);
    bool is_loaded = served->is_loaded;
    json_object *answer =
        is_loaded ? prv_trace_to_json(served->trace, &served->messages) : json_object_new_object();
    if (!is_loaded || !served->trace)
        json_put_text(answer, "trace", served->options.trace_path);
    if (!is_loaded)
        json_put_real(answer, "progress", served->permille_read / 1000.0);
    else if (served->index)
        put_controls(answer, served);
    return answer;
}

static double read_amount(struct query *query, const char *name, double fallback)
{
    const char *text = request_text(query->request, name);
    double amount = request_number(query->request, name);

    if (isfinite(amount) && amount >= 0)
        return amount;
    if (text && !query->refusal)
        query->refusal = request_fail(query->request, HTTP_BAD_REQUEST,
                                      "%s cannot be '%s'; give a number from 0", name, text);
    return fallback;
}

static uint64_t read_time(struct query *query, const char *name, uint64_t fallback_ns)
{
    double seconds = read_amount(query, name, NAN);

    return isnan(seconds) ? fallback_ns : prv_seconds_to_ns(seconds);
}

static struct query read_query(struct request *request)
{
    struct query query = { .request = request, .refusal = refuse_without_trace(request) };
    struct prv_filter *filter = &query.filter;

    if (request->status != HTTP_OK)
        return query;
    query.index = request->dashboard->trace->index;
    const char *coloring = request_text(request, "coloring") ?: prv_coloring_names[0];
    int index = choice_index(coloring, prv_coloring_names);
    if (index < 0)
        query.refusal = request_fail(request, HTTP_BAD_REQUEST,
                                     "'%s' is no coloring; /api/v1/paraver lists them", coloring);
    else
        query.coloring = (enum prv_coloring)index;
    *filter = prv_filter_default(query.index, read_amount(&query, "semantic", 0) > 0);
    filter->from_ns = read_time(&query, "from_s", filter->from_ns);
    filter->to_ns = read_time(&query, "to_s", filter->to_ns);
    filter->min_intensity = read_amount(&query, "min_intensity", filter->min_intensity);
    filter->min_duration_ns =
        (double)read_time(&query, "min_duration_s", (uint64_t)filter->min_duration_ns);
    filter->box.least_intensity = read_amount(&query, "x_min", 0);
    filter->box.most_intensity = read_amount(&query, "x_max", INFINITY);
    filter->box.least_gflops = read_amount(&query, "y_min", 0);
    filter->box.most_gflops = read_amount(&query, "y_max", INFINITY);
    return query;
}

json_object *read_trace_filter(struct request *request, struct prv_filter *filter)
{
    struct query query = read_query(request);

    *filter = query.filter;
    return query.refusal;
}

json_object *api_trace_plot(struct request *request)
{
    struct query query = read_query(request);

    if (request->status != HTTP_OK)
        return query.refusal;
    return prv_plot_to_json(query.index, &query.filter, query.coloring, PRV_MARKERS_USUAL);
}

static size_t read_side(struct query *query, const char *name, double fallback)
{
    return (size_t)fmin(fmax(read_amount(query, name, fallback), 1), PRV_TIMELINE_SIDE_MAX);
}

json_object *api_trace_timeline(struct request *request)
{
    struct query query = read_query(request);
    struct prv_timeline shape = { .from_ns = read_time(&query, "span_from_s", 0),
                                  .to_ns = read_time(&query, "span_to_s", UINT64_MAX),
                                  .columns = read_side(&query, "columns", USUAL_COLUMNS),
                                  .rows = read_side(&query, "rows", USUAL_ROWS) };

    if (request->status != HTTP_OK)
        return query.refusal;
    shape.rows = MIN(shape.rows, CELLS_MAX / shape.columns);
    return prv_timeline_to_json(query.index, &query.filter, query.coloring, shape);
}

json_object *api_trace_burst(struct request *request)
{
    json_object *refusal = refuse_without_trace(request);
    double id = request_number(request, "burst");

    if (request->status != HTTP_OK)
        return refusal;
    const struct prv_index *index = request->dashboard->trace->index;
    if (!(id >= 0 && id < index->trace->burst_count && id == floor(id)))
        return request_fail(request, HTTP_NOT_FOUND,
                            "the trace has no such burst; /api/v1/paraver/plot gives their ids");
    return prv_burst_to_json(index, (uint64_t)id);
}
