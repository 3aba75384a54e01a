/* The routes that look into one run, be it live or stored. */
#include "common/analysis/breakdown.h"
#include "common/base/array.h"
#include "daemon/dashboard/api/bins.h"
#include "daemon/dashboard/api/subject.h"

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

/* The first of these that the raw rows give. */
static int choose_mode(struct subject *subject, int wanted)
{
    const int candidates[] = { wanted, subject_usual_mode(subject),
                               subject->live ? AGGREGATE_GLOBAL : NO_MODE };

    for (size_t i = 0; i < ARRAY_LENGTH(candidates); i++) {
        if (subject_rows_give(subject, candidates[i]))
            return candidates[i];
    }
    return NO_MODE;
}

/* What the page may offer for this run, so that it need know no mode by name. */
static void put_choices(json_object *answer, struct subject *subject, int mode)
{
    json_object *names = json_put(answer, "aggregations", json_object_new_array());
    int usual = subject_usual_mode(subject);

    for (int other = 0; other < AGGREGATION_COUNT; other++) {
        if (subject_rows_give(subject, other))
            json_put_text(names, NULL, aggregation_names[other]);
    }
    if (usual != NO_MODE)
        json_put_text(answer, "usual_aggregation", aggregation_names[usual]);
    if (mode == AGGREGATE_GLOBAL || mode == AGGREGATE_REGION_MERGED)
        json_put_text(answer, "breakdown", mode == AGGREGATE_GLOBAL ? "run" : "region");
}

/* Raw rows are preferred even for the recorded mode: they know the precision and the busy threads,
 * so the verdicts are those that carm profile printed. */
static json_object *answer_points(struct request *request, struct subject *subject)
{
    const struct stored_run *stored = subject->stored;
    const struct marks none = { 0 };
    json_object *answer = NULL;
    int wanted = request_aggregation(request, &answer);

    if (request->status != HTTP_OK)
        return answer;
    int mode = choose_mode(subject, wanted);
    const struct marks *marks = subject_marks(subject, mode);
    answer = json_object_new_object();
    json_put(answer, "run",
             stored ? stored_run_to_json(stored) : live_run_to_json(subject->listing));
    json_put_text(answer, "aggregation",
                  marks ? aggregation_names[mode] : subject_recorded_name(subject));
    put_choices(answer, subject, marks ? mode : NO_MODE);
    if (subject->samples_error && subject->samples_error != -ENOENT)
        json_put_text(answer, "raw_rows_error", strerror(-subject->samples_error));
    if (put_marks(answer, request, marks ?: stored ? &stored->recorded : &none, &subject->judge))
        return answer;
    json_object_put(answer);
    return NULL;
}

static json_object *answer_breakdown(struct request *request, struct subject *subject)
{
    if (!subject_load_samples(subject))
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
    if (subject_load_samples(subject))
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

struct roof_filter request_roof_filter(struct request *request)
{
    return (struct roof_filter){ choice_index(request_text(request, "isa"), isa_names),
                                 request_number(request, "threads"),
                                 request_number(request, "frequency_hz") };
}

static int choose_judge(struct request *request, struct subject *subject)
{
    const struct roof_filter filter = request_roof_filter(request);

    if (choice_index(request_text(request, "type"), data_type_names) == TYPE_F32)
        subject->judge.precision_bits = 32;
    if (!subject->machine)
        return 0;
    return stored_benchmarks_roofs(&subject->machine->benchmarks, &filter, &subject->judge.roofs);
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

    struct live_listings listings;
    collector_list_runs(collector, &listings);
    for (size_t i = 0; i < listings.count; i++) {
        if (listings.items[i].run_id == strtoull(id, NULL, 16))
            subject.listing = &listings.items[i];
    }
    pthread_mutex_lock(&catalog->lock);
    subject.collector = collector;
    if (subject.listing)
        subject.live = collector_lock_run(collector, subject.listing->run_id);
    if (!subject.live)
        catalog_refresh(catalog);
    subject.machine = catalog_find(catalog, request_text(request, "machine"));
    if (!subject.live && subject.machine)
        subject.stored = stored_runs_find(&subject.machine->runs, id);
    if (!subject.live && !subject.stored)
        answer = refuse_unknown_run(request, id);
    else if (choose_judge(request, &subject) == 0)
        answer = answer_for(request, &subject);
    if (subject.live)
        collector_unlock_run(collector, subject.live);
    pthread_mutex_unlock(&catalog->lock);
    live_listings_free(&listings);
    subject_clear(&subject);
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
