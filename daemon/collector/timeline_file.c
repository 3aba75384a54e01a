#include "daemon/collector/timeline_file.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/files/json.h"
#include "common/files/jsonl.h"
#include "common/files/layout.h"

/* The rates of version 1 are wrong wherever the load moved between threads, so it is not read. */
enum { TIMELINE_VERSION = 2, HALVINGS_MAX = 40 };

static void put_curve(json_object *parent, const char *key, const struct timeline_curve *curve)
{
    json_object *object = json_put(parent, key, json_object_new_object());
    json_object *flops = json_put(object, "flops", json_object_new_array());

    json_put_real(object, "from_s", curve->from_s);
    json_put_real(object, "to_s", curve->to_s);
    for (size_t i = 0; i < curve->count; i++)
        json_put_real(flops, NULL, curve->flops[i]);
}

static void put_curves(json_object *object, const struct timeline_curves *curves, size_t count)
{
    put_curve(object, "total", &curves->total);
    json_object *regions = json_put(object, "regions", json_object_new_array());
    for (size_t i = 0; i < count; i++)
        put_curve(regions, NULL, &curves->regions[i]);
}

/* A line for the run, and one for each rank. */
static int write_timeline(FILE *file, const void *context)
{
    const struct timeline *timeline = context;
    json_object *object = json_object_new_object();

    json_put_count(object, "version", TIMELINE_VERSION);
    json_put_count(object, "halvings", timeline->halvings);
    json_put_count(object, "job_ranks", timeline->job_ranks);
    json_object *names = json_put(object, "region_names", json_object_new_array());
    for (size_t i = 0; i < timeline->region_count; i++)
        json_put_text(names, NULL, timeline->region_names[i]);
    put_curves(object, &timeline->all, timeline->region_count);
    int result = json_write_line(file, object);
    for (size_t i = 0; result == 0 && i < timeline->rank_count; i++) {
        object = json_object_new_object();
        json_put_count(object, "rank", timeline->ranks[i].rank);
        json_put_text(object, "host", timeline->ranks[i].host);
        put_curves(object, &timeline->ranks[i].curves, timeline->region_count);
        result = json_write_line(file, object);
    }
    return result;
}

int timeline_store(const struct timeline *timeline, const char *folder, const char *run_id)
{
    if (timeline->region_count == 0)
        return 0;
    char *path = text_format(TIMELINE_PATH, folder, run_id);
    int result = path ? results_write_file(path, write_timeline, timeline) : -ENOMEM;
    free(path);
    return result;
}

static int read_curve(json_object *object, struct timeline_curve *curve)
{
    json_object *flops = json_object_object_get(object, "flops");

    curve->from_s = json_get_number(object, "from_s");
    curve->to_s = json_get_number(object, "to_s");
    for (size_t i = 0; i < MIN(json_get_length(flops), TIMELINE_STEPS_MAX); i++) {
        double value = json_object_get_double(json_object_array_get_idx(flops, i));

        if (ARRAY_APPEND(curve->flops, curve->count, value))
            return -ENOMEM;
    }
    return 0;
}

static int read_curves(json_object *object, struct timeline_curves *curves)
{
    json_object *regions = json_object_object_get(object, "regions");
    int result = read_curve(json_object_object_get(object, "total"), &curves->total);

    for (size_t i = 0; result == 0 && i < MIN(json_get_length(regions), TIMELINE_REGIONS_MAX); i++)
        result = read_curve(json_object_array_get_idx(regions, i), &curves->regions[i]);
    return result;
}

/* Returns 0, or -EINVAL unless the key holds a number from 0 to `most`. */
static int read_count(json_object *object, const char *key, uint32_t most, uint32_t *count)
{
    double number = json_get_number(object, key);

    if (!(number >= 0 && number <= most))
        return -EINVAL;
    *count = (uint32_t)number;
    return 0;
}

static int read_first_line(json_object *object, struct timeline *timeline)
{
    json_object *names = json_object_object_get(object, "region_names");

    if (json_get_number(object, "version") != TIMELINE_VERSION || json_get_length(names) == 0 ||
        read_count(object, "halvings", HALVINGS_MAX, &timeline->halvings) ||
        read_count(object, "job_ranks", UINT32_MAX, &timeline->job_ranks))
        return -ENODATA;
    for (size_t i = 0; i < MIN(json_get_length(names), TIMELINE_REGIONS_MAX); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(names, i));

        timeline->region_names[i] = strdup(name ?: "");
        if (!timeline->region_names[i])
            return -ENOMEM;
        timeline->region_count++;
    }
    return read_curves(object, &timeline->all);
}

static int read_line(json_object *object, void *context)
{
    struct timeline *timeline = context;
    struct timeline_rank rank = { 0 };

    if (timeline->region_count == 0)
        return read_first_line(object, timeline);
    if (timeline->rank_count == TIMELINE_RANKS_MAX ||
        read_count(object, "rank", UINT32_MAX, &rank.rank))
        return -EINVAL;
    if (ARRAY_APPEND(timeline->ranks, timeline->rank_count, rank))
        return -ENOMEM;
    struct timeline_rank *added = &timeline->ranks[timeline->rank_count - 1];
    added->host = strdup(json_get_text(object, "host") ?: "");
    return added->host ? read_curves(object, &added->curves) : -ENOMEM;
}

int timeline_load(const char *folder, const char *run_id, struct timeline *timeline)
{
    char *path = text_format(TIMELINE_PATH, folder, run_id);
    size_t bad_lines = 0;
    int result = path ? jsonl_read(path, read_line, timeline, &bad_lines) : -ENOMEM;

    free(path);
    if (result == 0 && (timeline->region_count == 0 || bad_lines))
        return -ENODATA;
    return result;
}
