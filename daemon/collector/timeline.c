#include "daemon/collector/timeline.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/files/jsonl.h"
#include "common/files/layout.h"

enum { TIMELINE_VERSION = 1, SAMPLES_MAX = 512, INTERVAL_STEPS_MAX = 2000 };

void timeline_clear(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->count; i++) {
        free(timeline->series[i].name);
        free(timeline->series[i].totals);
    }
    *timeline = (struct timeline){ 0 };
}

static struct timeline_series *series_of(struct timeline *timeline, const char *name)
{
    const struct timeline_totals nothing = { .at_s = timeline->last_s };
    struct timeline_series *series = timeline->series;

    for (; series < timeline->series + timeline->count; series++) {
        if (strcmp(series->name, name) == 0)
            return series;
    }
    if (timeline->count == TIMELINE_SERIES_MAX)
        return NULL;
    series->name = strdup(name);
    if (!series->name || ARRAY_APPEND(series->totals, series->count, nothing)) {
        free(series->name);
        return NULL;
    }
    timeline->count++;
    return series;
}

static void halve(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->count; i++) {
        struct timeline_series *series = &timeline->series[i];
        size_t kept = 0;

        for (size_t j = 0; j < series->count; j++) {
            if (j % 2 == 0 || j + 1 == series->count)
                series->totals[kept++] = series->totals[j];
        }
        series->count = kept;
    }
    timeline->halvings++;
}

void timeline_sample(struct timeline *timeline, const struct points *regions, double at_s)
{
    bool is_full = false;

    for (const struct point *point = regions->items; point < regions->items + regions->count;
         point++) {
        struct timeline_series *series =
            point->flops > 0 ? series_of(timeline, point->label) : NULL;
        const struct timeline_totals now = { at_s, point->flops, point->runtime_s };

        if (!series)
            continue;
        /* Under papi an open region has a time but no counts yet, so its step waits for them. */
        const struct timeline_totals *last = &series->totals[series->count - 1];
        if (now.flops == last->flops && now.runtime_s > last->runtime_s)
            continue;
        if (ARRAY_APPEND(series->totals, series->count, now) == 0)
            is_full |= series->count > SAMPLES_MAX;
    }
    timeline->last_s = at_s;
    if (is_full)
        halve(timeline);
}

/* Returns the array for its steps. */
static json_object *put_series(json_object *list, const char *name)
{
    json_object *series = json_put(list, NULL, json_object_new_object());

    json_put_text(series, "name", name);
    return json_put(series, "steps", json_object_new_array());
}

static void put_step(json_object *steps, double from_s, double to_s, double flops, double seconds)
{
    double gflops = point_ratio(flops, seconds) / 1e9;

    if (!isfinite(gflops + from_s + to_s))
        return;
    json_object *step = json_put(steps, NULL, json_object_new_object());
    json_put_real(step, "from_s", from_s);
    json_put_real(step, "to_s", to_s);
    json_put_real(step, "gflops", gflops);
}

json_object *timeline_to_json(const struct timeline *timeline)
{
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < timeline->count; i++) {
        const struct timeline_series *series = &timeline->series[i];
        json_object *steps = put_series(list, series->name);

        for (size_t j = 1; j < series->count; j++) {
            const struct timeline_totals *from = &series->totals[j - 1], *to = from + 1;

            put_step(steps, from->at_s, to->at_s, to->flops - from->flops,
                     to->runtime_s - from->runtime_s);
        }
    }
    return list;
}

static int write_timeline(FILE *file, const void *timeline)
{
    json_object *object = json_object_new_object();

    json_put_count(object, "version", TIMELINE_VERSION);
    json_put(object, "series", timeline_to_json(timeline));
    return json_write_line(file, object);
}

int timeline_store(const struct timeline *timeline, const char *folder, const char *run_id)
{
    if (timeline->count == 0)
        return 0;
    char *path = text_format(TIMELINE_PATH, folder, run_id);
    int result = path ? results_write_file(path, write_timeline, timeline) : -ENOMEM;
    free(path);
    return result;
}

/* Copies field by field, so that a damaged file cannot change the shape of the answer. */
static int copy_stored(json_object *stored, void *list)
{
    json_object *all = json_object_object_get(stored, "series");

    if (json_get_number(stored, "version") != TIMELINE_VERSION)
        return -EINVAL;
    for (size_t i = 0; i < json_get_length(all); i++) {
        json_object *series = json_object_array_get_idx(all, i);
        json_object *steps = json_object_object_get(series, "steps");
        json_object *copy = put_series(list, json_get_text(series, "name") ?: "");

        for (size_t j = 0; j < json_get_length(steps); j++) {
            json_object *step = json_object_array_get_idx(steps, j);

            put_step(copy, json_get_number(step, "from_s"), json_get_number(step, "to_s"),
                     json_get_number(step, "gflops") * 1e9, 1);
        }
    }
    return 0;
}

json_object *timeline_load(const char *folder, const char *run_id)
{
    char *path = text_format(TIMELINE_PATH, folder, run_id);
    json_object *list = json_object_new_array();
    size_t bad_lines = 0;

    if (!path || jsonl_read(path, copy_stored, list, &bad_lines) || !json_get_length(list)) {
        json_object_put(list);
        list = NULL;
    }
    free(path);
    return list;
}

json_object *timeline_of_intervals(const char *name, const struct points *intervals)
{
    json_object *list = json_object_new_array(), *steps = put_series(list, name);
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
        put_step(steps, end_s - seconds, end_s, flops, seconds);
    }
    return list;
}

json_object *timeline_of_means(const struct merged_rows *merged, const struct points *regions)
{
    json_object *list = json_object_new_array();
    uint64_t start_ns = UINT64_MAX;

    for (size_t i = 0; i < merged->count; i++)
        start_ns = MIN(start_ns, merged->items[i].timed->row.first_ns);
    for (size_t r = 0; r < regions->count && json_get_length(list) < TIMELINE_SERIES_MAX; r++) {
        const struct point *region = &regions->items[r];
        uint64_t first_ns = UINT64_MAX, last_ns = start_ns;

        if (!(region->flops > 0))
            continue;
        for (size_t i = 0; i < merged->count; i++) {
            const struct kept_row *row = &merged->items[i].timed->row;

            if (strcmp(row->name, region->label) == 0) {
                first_ns = MIN(first_ns, row->first_ns);
                last_ns = MAX(last_ns, row->last_ns);
            }
        }
        put_step(put_series(list, region->label), (double)(first_ns - start_ns) / NS_PER_S,
                 (double)(last_ns - start_ns) / NS_PER_S, region->flops, region->runtime_s);
    }
    return list;
}
