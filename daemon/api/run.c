/* The routes that look into one run, be it live or stored. */
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/results/raw_rows_reader.h"
#include "daemon/api/api.h"
#include "daemon/view/bins.h"
#include "daemon/view/breakdown.h"

/* The run that a request names. Either `live` or `stored` is set. */
struct subject {
    struct live_run *live;
    struct stored_run *stored;
    struct stored_machine *machine; /* NULL if a live run's machine has no folder yet */
    struct judge judge;
    struct run raw_rows;
    struct samples samples;
    bool has_tried_samples;
    int samples_error;
};

static bool load_samples(struct subject *subject)
{
    uint32_t passes = 0;

    if (subject->has_tried_samples)
        return subject->samples_error == 0;
    subject->has_tried_samples = true;
    if (subject->live) {
        subject->samples_error = live_run_samples(subject->live, &subject->samples);
        return subject->samples_error == 0;
    }
    char *path = text_format("%s/runs/%s.jsonl", subject->machine->folder, subject->stored->id);
    subject->samples_error = path ? raw_rows_load(path, &subject->raw_rows, &passes) : -ENOMEM;
    if (subject->samples_error == 0)
        subject->samples_error = samples_from_run(&subject->raw_rows, passes, &subject->samples);
    free(path);
    return subject->samples_error == 0;
}

static json_object *refuse_without_rows(struct request *request, const struct subject *subject)
{
    return request_fail(request, HTTP_CONFLICT,
                        "this needs the run's raw rows, which cannot be read (%s); profile it "
                        "again with carm",
                        strerror(-subject->samples_error));
}

/* Not the longest-running one, which may be start-up code on other threads. */
static const struct mark *busiest_mark(const struct marks *marks)
{
    const struct mark *busiest = marks->items;

    for (size_t i = 1; i < marks->count; i++) {
        if (marks->items[i].flops > busiest->flops || isnan(busiest->flops))
            busiest = &marks->items[i];
    }
    return busiest;
}

static bool put_marks(json_object *answer, struct request *request, const struct marks *marks,
                      const struct judge *judge)
{
    const struct window window = { request_number(request, "x_min"),
                                   request_number(request, "x_max"),
                                   request_number(request, "y_min") * 1e9,
                                   request_number(request, "y_max") * 1e9 };
    json_object *points = json_put(answer, "points", json_object_new_array());
    bool is_binned = marks->count > MARKS_SHOWN_MAX && request_number(request, "all") != 1;
    uint32_t *weights = is_binned ? marks_bin(marks, &window) : NULL;

    if (is_binned && !weights)
        return false;
    for (size_t i = 0; i < marks->count; i++) {
        if (is_binned && !weights[i])
            continue;
        json_object *point =
            json_put(points, NULL, mark_to_json(&marks->items[i], marks->total_s, judge));
        json_put_count(point, "index", i);
        if (is_binned && weights[i] > 1)
            json_put_count(point, "stands_for", weights[i]);
    }
    free(weights);
    json_put_count(answer, "total", marks->count);
    json_put_flag(answer, "binned", is_binned);
    if (marks->items && marks->count)
        json_put(answer, "roof", mark_verdict_to_json(busiest_mark(marks), judge));
    return true;
}

/* A bit for each mode that the raw rows give. A stored run remembers them. */
static uint32_t possible_modes(struct subject *subject)
{
    uint32_t modes = subject->stored ? subject->stored->possible_modes : 0;

    if (modes || !load_samples(subject))
        return modes;
    for (enum aggregation mode = 0; mode < AGGREGATION_COUNT; mode++)
        modes |= (uint32_t)aggregation_is_possible(&subject->samples, mode) << mode;
    if (subject->stored)
        subject->stored->possible_modes = modes;
    return modes;
}

/* The first of these that the raw rows give, or -1. */
static int choose_mode(const struct subject *subject, uint32_t modes, int wanted, int recorded)
{
    const int candidates[] = { wanted, recorded, subject->live ? AGGREGATE_GLOBAL : -1 };

    for (size_t i = 0; i < ARRAY_LENGTH(candidates); i++) {
        if (candidates[i] >= 0 && modes >> candidates[i] & 1)
            return candidates[i];
    }
    return -1;
}

/* What the page may offer for this run, so that it need know no mode by name. */
static void put_choices(json_object *answer, uint32_t modes, int mode)
{
    json_object *names = json_put(answer, "aggregations", json_object_new_array());

    for (size_t other = 0; other < AGGREGATION_COUNT; other++) {
        if (modes >> other & 1)
            json_put_text(names, NULL, aggregation_names[other]);
    }
    if (mode == AGGREGATE_GLOBAL || mode == AGGREGATE_REGION_MERGED)
        json_put_text(answer, "breakdown", mode == AGGREGATE_GLOBAL ? "run" : "region");
}

/* Raw rows are preferred even for the recorded mode: they know the precision and the busy threads,
 * so the verdicts are those that carm profile printed. */
static json_object *answer_points(struct request *request, struct subject *subject)
{
    struct stored_run *stored = subject->stored;
    const char *recorded =
        stored ? stored->aggregation : aggregation_names[subject->live->request.aggregation];
    const char *wanted = request_text(request, "aggregation");

    if (wanted && choice_index(wanted, aggregation_names) < 0)
        return request_fail(request, HTTP_BAD_REQUEST,
                            "'%s' is no aggregation; /api/v1/about lists them", wanted);
    uint32_t modes = possible_modes(subject);
    int mode = choose_mode(subject, modes, choice_index(wanted, aggregation_names),
                           choice_index(recorded, aggregation_names));
    struct marks fresh = { 0 }, *marks = stored && mode >= 0 ? &stored->by_mode[mode] : &fresh;
    if (mode >= 0 && !marks->items && load_samples(subject) &&
        marks_from_samples(&subject->samples, (enum aggregation)mode,
                           stored ? stored->name : subject->live->request.app_name, marks))
        marks_free(marks);
    bool has_rows = marks->items != NULL;
    json_object *answer = json_object_new_object();
    json_put(answer, "run", stored ? stored_run_to_json(stored) : live_run_to_json(subject->live));
    json_put_text(answer, "aggregation", has_rows ? aggregation_names[mode] : recorded);
    put_choices(answer, modes, has_rows ? mode : -1);
    if (subject->samples_error && subject->samples_error != -ENOENT)
        json_put_text(answer, "raw_rows_error", strerror(-subject->samples_error));
    if (!put_marks(answer, request, has_rows || !stored ? marks : &stored->recorded,
                   &subject->judge)) {
        json_object_put(answer);
        answer = NULL;
    }
    marks_free(&fresh);
    return answer;
}

static json_object *answer_breakdown(struct request *request, struct subject *subject)
{
    if (!load_samples(subject))
        return refuse_without_rows(request, subject);
    return breakdown_to_json(&subject->samples, request_text(request, "region"), &subject->judge);
}

static json_object *timeline_answer(const char *kind, json_object *series)
{
    json_object *answer = json_object_new_object();

    json_put_text(answer, "kind", kind);
    json_put(answer, "series", series);
    return answer;
}

static json_object *timeline_from_samples(struct subject *subject)
{
    struct samples *samples = &subject->samples;
    struct marks regions = { 0 };
    json_object *answer = NULL;
    bool has_intervals = samples->count && samples->items->timed->row.kind == ROW_INTERVAL;

    if (subject->live && !has_intervals)
        return timeline_answer("sampled", timeline_to_json(&subject->live->timeline));
    if (marks_from_samples(samples, AGGREGATE_REGION_MERGED, "", &regions) == 0)
        answer = has_intervals
                     ? timeline_answer("intervals", timeline_of_intervals(WHOLE_ROW_NAME, &regions))
                     : timeline_answer("means", timeline_of_means(samples, &regions));
    marks_free(&regions);
    return answer;
}

static json_object *answer_timeline(struct request *request, struct subject *subject)
{
    const struct stored_run *stored = subject->stored;
    json_object *sampled = stored ? timeline_load(subject->machine->folder, stored->id) : NULL;

    if (sampled)
        return timeline_answer("sampled", sampled);
    if (load_samples(subject))
        return timeline_from_samples(subject);
    if (!stored)
        return refuse_without_rows(request, subject);
    /* carm-roofline sorts merged regions as text, which puts sample_10 before sample_2. */
    bool is_in_order = strcmp(stored->aggregation, "region_per_thread") == 0 ||
                       (stored->recorded.count && !isnan(stored->recorded.items->end_s));
    if (strcmp(stored->method, "perf interval") == 0 && is_in_order)
        return timeline_answer("intervals",
                               timeline_of_intervals(WHOLE_ROW_NAME, &stored->recorded));
    return timeline_answer("none", json_object_new_array());
}

static int choose_judge(struct request *request, struct subject *subject)
{
    const struct roof_filter filter = { choice_index(request_text(request, "isa"), isa_names),
                                        request_number(request, "threads"),
                                        request_number(request, "frequency_hz") };

    if (choice_index(request_text(request, "type"), data_type_names) == TYPE_F32)
        subject->judge.precision_bits = 32;
    if (!subject->machine)
        return 0;
    return stored_benchmarks_roofs(&subject->machine->benchmarks, &filter, &subject->judge.roofs);
}

static struct live_run *find_live(const struct collector *collector, const char *id)
{
    for (size_t i = 0; i < collector->run_count; i++) {
        if (collector->runs[i]->request.run_id == strtoull(id, NULL, 16))
            return collector->runs[i];
    }
    return NULL;
}

/* Holds the collector's lock only for a live run. */
static json_object *with_subject(struct request *request,
                                 json_object *(*answer_for)(struct request *, struct subject *))
{
    struct catalog *catalog = &request->dashboard->catalog;
    struct collector *collector = request->dashboard->collector;
    const char *id = request_text(request, "run") ?: "";
    struct subject subject = { 0 };
    json_object *answer = NULL;

    pthread_mutex_lock(&catalog->lock);
    pthread_mutex_lock(&collector->lock);
    subject.live = find_live(collector, id);
    if (!subject.live) {
        pthread_mutex_unlock(&collector->lock);
        catalog_refresh(catalog);
    }
    subject.machine = catalog_find(catalog, request_text(request, "machine"));
    if (!subject.live && subject.machine)
        subject.stored = stored_runs_find(&subject.machine->runs, id);
    if (!subject.live && !subject.stored)
        answer = request_fail(request, HTTP_NOT_FOUND,
                              "that machine has no run '%s'; /api/v1/runs lists its runs", id);
    else if (choose_judge(request, &subject) == 0)
        answer = answer_for(request, &subject);
    if (subject.live)
        pthread_mutex_unlock(&collector->lock);
    pthread_mutex_unlock(&catalog->lock);
    roofs_free(&subject.judge.roofs);
    free(subject.samples.items);
    run_clear(&subject.raw_rows);
    return answer;
}

json_object *api_points(struct request *request)
{
    return with_subject(request, answer_points);
}

json_object *api_breakdown(struct request *request)
{
    return with_subject(request, answer_breakdown);
}

json_object *api_timeline(struct request *request)
{
    return with_subject(request, answer_timeline);
}
