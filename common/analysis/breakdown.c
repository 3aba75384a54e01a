#include "common/analysis/breakdown.h"

#include "common/base/array.h"
#include "common/points/spread.h"

struct breakdown {
    enum aggregation mode; /* that makes one point of any part of the samples */
    double total_s;
    const struct judge *judge;
    struct spread ranks, threads;
    bool failed;
};

static int compare_ranks(const struct sample *a, const struct sample *b)
{
    return COMPARE(a->timed->process->rank, b->timed->process->rank);
}

static int compare_threads(const struct sample *a, const struct sample *b)
{
    return compare_ranks(a, b) ?: COMPARE(a->timed->thread, b->timed->thread);
}

static int sort_by_thread(const void *left, const void *right)
{
    return compare_threads(left, right);
}

/* Removes from `rest`, and returns, its leading samples that compare equal. */
static struct samples take_group(struct samples *rest,
                                 int (*compare)(const struct sample *, const struct sample *))
{
    struct samples group = { .items = rest->items, .passes = rest->passes };

    while (group.count < rest->count && compare(group.items, group.items + group.count) == 0)
        group.count++;
    rest->items += group.count;
    rest->count -= group.count;
    return group;
}

/* Returns the point's time. */
static double put_point(json_object *parent, struct samples *part, struct breakdown *breakdown)
{
    struct marks marks;
    double seconds = 0;

    breakdown->failed |= marks_from_samples(part, breakdown->mode, "", &marks) != 0;
    if (marks.count) {
        json_put(parent, "point", mark_to_json(marks.items, breakdown->total_s, breakdown->judge));
        seconds = marks.items[0].seconds;
    }
    marks_free(&marks);
    return seconds;
}

static void put_rank(json_object *rank, struct samples samples, struct breakdown *breakdown)
{
    json_object *threads = json_put(rank, "threads", json_object_new_array());
    struct spread own = { 0 };

    json_put_count(rank, "rank", samples.items->timed->process->rank);
    for (struct samples rest = samples; rest.count;) {
        struct samples part = take_group(&rest, compare_threads);
        json_object *thread = json_put(threads, NULL, json_object_new_object());
        double seconds = put_point(thread, &part, breakdown);

        json_put_count(thread, "thread", part.items->timed->thread);
        spread_add(&own, seconds);
        spread_add(&breakdown->threads, seconds);
    }
    json_put_real(rank, "imbalance", spread_imbalance(&own));
    spread_add(&breakdown->ranks, put_point(rank, &samples, breakdown));
}

json_object *breakdown_to_json(struct samples *samples, const char *region,
                               const struct judge *judge)
{
    struct breakdown breakdown = { .mode = region ? AGGREGATE_REGION_MERGED : AGGREGATE_GLOBAL,
                                   .judge = judge };
    json_object *object = json_object_new_object();
    json_object *ranks = json_put(object, "ranks", json_object_new_array());
    struct marks whole;
    size_t kept = 0;

    breakdown.failed = marks_from_samples(samples, AGGREGATE_GLOBAL, "", &whole) != 0;
    breakdown.total_s = whole.total_s;
    marks_free(&whole);
    for (size_t i = 0; i < samples->count; i++) {
        if (!region || strcmp(samples->items[i].timed->row.name, region) == 0)
            samples->items[kept++] = samples->items[i];
    }
    samples->count = kept;
    qsort(samples->items, samples->count, sizeof(struct sample), sort_by_thread);
    for (struct samples rest = *samples; rest.count;)
        put_rank(json_put(ranks, NULL, json_object_new_object()), take_group(&rest, compare_ranks),
                 &breakdown);
    json_put_real(object, "rank_imbalance", spread_imbalance(&breakdown.ranks));
    json_put_real(object, "thread_imbalance", spread_imbalance(&breakdown.threads));
    if (!breakdown.failed)
        return object;
    json_object_put(object);
    return NULL;
}
