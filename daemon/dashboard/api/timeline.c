/* The route that gives a run's rate over its course. */
#include <sys/param.h>

#include "common/base/array.h"
#include "common/points/names.h"
#include "daemon/collector/timeline_file.h"
#include "daemon/dashboard/api/requested_run.h"

#define EACH_RANK "each"

enum { INTERVAL_STEPS_MAX = 2000 };

/* Returns the array for its steps. */
static json_object *put_series(json_object *parent, const char *key, const char *name)
{
    json_object *series = json_put(parent, key, json_object_new_object());

    json_put_text(series, "name", name);
    return json_put(series, "steps", json_object_new_array());
}

static void put_step(json_object *steps, double from_s, double to_s, double flops)
{
    double gflops = point_ratio(flops, to_s - from_s) / 1e9;

    if (!isfinite(gflops + from_s + to_s))
        return;
    json_object *step = json_put(steps, NULL, json_object_new_object());
    json_put_real(step, "from_s", from_s);
    json_put_real(step, "to_s", to_s);
    json_put_real(step, "gflops", gflops);
}

/* With no series yet. */
static json_object *new_answer(const char *kind)
{
    json_object *answer = json_object_new_object();

    json_put_text(answer, "kind", kind);
    json_put(answer, "series", json_object_new_array());
    return answer;
}

/* The points are the intervals of a time series, in order. */
static json_object *answer_of_intervals(const struct points *intervals)
{
    json_object *answer = new_answer("intervals");
    json_object *steps = put_series(json_object_object_get(answer, "series"), NULL, WHOLE_ROW_NAME);
    size_t per_step = intervals->count / INTERVAL_STEPS_MAX + 1;
    double end_s = 0;

    for (size_t first = 0; first < intervals->count; first += per_step) {
        double flops = 0, seconds = 0;

        for (size_t i = first; i < MIN(first + per_step, intervals->count); i++) {
            const struct point *point = &intervals->items[i];

            flops += point->flops;
            seconds += point->runtime_s;
            end_s = isnan(point->time_s) ? end_s + point->runtime_s : point->time_s;
        }
        put_step(steps, end_s - seconds, end_s, flops);
    }
    return answer;
}

struct timeline_order {
    const struct request *request;
    const struct timeline *timeline;
    bool is_sampled; /* else a curve has no more to tell than its mean */
    json_object *answer;
};

static void put_curve(const struct timeline_order *order, json_object *steps,
                      const struct timeline_curve *curve)
{
    double step_s = timeline_step_seconds(order->timeline), flops = 0;

    for (size_t i = 0; i < curve->count; i++) {
        flops += curve->flops[i];
        if (order->is_sampled && curve->flops[i] > 0)
            put_step(steps, fmax((double)i * step_s, curve->from_s),
                     fmin((double)(i + 1) * step_s, curve->to_s), curve->flops[i]);
    }
    if (!order->is_sampled)
        put_step(steps, curve->from_s, curve->to_s, flops);
}

static void put_regions(const struct timeline_order *order, const struct timeline_curves *curves)
{
    json_object *series = json_object_object_get(order->answer, "series");

    for (size_t i = 0; i < order->timeline->region_count; i++) {
        if (curves->regions[i].count)
            put_curve(order, put_series(series, NULL, order->timeline->region_names[i]),
                      &curves->regions[i]);
    }
    put_curve(order, put_series(order->answer, "total", WHOLE_RUN_NAME), &curves->total);
}

static void put_each_rank(const struct timeline_order *order)
{
    json_object *series = json_object_object_get(order->answer, "series");

    for (size_t i = 0; i < order->timeline->rank_count; i++) {
        const struct timeline_rank *rank = &order->timeline->ranks[i];
        char name[HOST_NAME_MAX + 32];

        snprintf(name, sizeof(name), "rank %u on %s", rank->rank, rank->host);
        put_curve(order, put_series(series, NULL, name), &rank->curves.total);
    }
}

static void put_ranks(const struct timeline_order *order)
{
    const struct timeline *timeline = order->timeline;
    json_object *ranks = json_put(order->answer, "ranks", json_object_new_array());

    for (size_t i = 0; i < timeline->rank_count; i++) {
        json_object *rank = json_put(ranks, NULL, json_object_new_object());

        json_put_count(rank, "rank", timeline->ranks[i].rank);
        json_put_text(rank, "host", timeline->ranks[i].host);
    }
    json_put_count(order->answer, "rank_count", timeline->job_ranks);
}

/* A rank that the timeline lacks gives the sum, so a link still works while its run starts. */
static void answer_with_curves(struct timeline_order *order)
{
    const char *choice = request_text(order->request, "rank") ?: "";
    double number = request_number(order->request, "rank");
    const struct timeline_rank *rank = NULL;

    if (number >= 0 && number <= UINT32_MAX)
        rank = timeline_find_rank(order->timeline, (uint32_t)number);
    order->answer = new_answer(order->is_sampled ? "sampled" : "means");
    put_ranks(order);
    if (strcmp(choice, EACH_RANK) == 0) {
        json_put_text(order->answer, "rank", EACH_RANK);
        put_each_rank(order);
    } else if (rank) {
        json_put_count(order->answer, "rank", rank->rank);
        put_regions(order, &rank->curves);
    } else {
        put_regions(order, &order->timeline->all);
    }
}

static int answer_from_rows(struct merged_rows *merged, void *context)
{
    struct timeline_order *order = context;
    struct timeline timeline = { 0 };
    struct points intervals = { 0 };
    int result;

    if (run_row_kind(merged->run) == ROW_INTERVAL) {
        result = aggregate(merged, AGGREGATE_REGION_MERGED, "", &intervals);
        order->answer = answer_of_intervals(&intervals);
    } else {
        result = timeline_sample(&timeline, merged, 0);
        struct timeline_order of_means = { .request = order->request, .timeline = &timeline };
        answer_with_curves(&of_means);
        order->answer = of_means.answer;
    }
    points_free(&intervals);
    timeline_clear(&timeline);
    return result;
}

static int answer_from_record(struct requested_run *run, json_object **answer)
{
    const struct view *view;
    int result = requested_run_view(run, run->traits.recorded, &view);

    if (result)
        return result;
    /* carm-roofline sorts merged regions as text, which puts sample_10 before sample_2. */
    bool is_in_order = view->aggregation == AGGREGATE_REGION_PER_THREAD ||
                       (view->points.count && !isnan(view->points.items->time_s));
    if (strcmp(run->description.method, "perf interval") == 0 && is_in_order)
        *answer = answer_of_intervals(&view->points);
    else
        *answer = new_answer("none");
    return 0;
}

static int answer_timeline(struct request *request, struct requested_run *run, json_object **answer)
{
    const struct live_run *live = run->live;
    struct timeline stored = { 0 };
    struct timeline_order order = { .request = request, .is_sampled = true };
    int result = 0;

    if (live && (live->is_finishing || run_row_kind(&live->run) != ROW_INTERVAL))
        order.timeline = &live->timeline;
    else if (!live && timeline_load(run->description.folder, run->description.id, &stored) == 0)
        order.timeline = &stored;

    if (order.timeline)
        answer_with_curves(&order);
    else if (run->traits.has_rows)
        result = requested_run_use_rows(run, answer_from_rows, &order);
    else
        result = answer_from_record(run, &order.answer);
    timeline_clear(&stored);
    *answer = order.answer;
    return result;
}

json_object *api_timeline(struct request *request)
{
    return answer_about_run(request, answer_timeline);
}
