#include "common/model/code_points.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/model/aggregate.h"
#include "common/model/elapsed.h"
#include "common/model/tally.h"

/* A thread with less than this share of a point's time does not keep a core busy for it. */
#define BUSY_SHARE 0.1

/* Threads that are too short to be sampled can do this much of a point's work. */
#define UNSAMPLED_WORK_MAX 0.1

struct maker {
    const struct point *global;
    uint32_t passes; /* the first counted, and the last gave the times */
    bool by_loop;
    struct span *spans; /* room for one for each row */
    double sample_ns;   /* the mean time that a sample stands for */
};

/* Rows that make one point, sorted by thread. */
struct group {
    const struct run_row **rows;
    size_t count;
};

static int compare_threads(const struct run_row *a, const struct run_row *b)
{
    return COMPARE(a->process->info.pass, b->process->info.pass)
               ?: COMPARE(a->process->rank, b->process->rank)
               ?: COMPARE(a->process->info.id, b->process->info.id)
                  ?: COMPARE(a->row.thread.serial, b->row.thread.serial);
}

static int sort_by_thread(const void *left, const void *right)
{
    return compare_threads(*(struct run_row *const *)left, *(struct run_row *const *)right);
}

/* A compiler makes several loops of one in the source, and those are one point. */
static int compare_places(const struct code_place *a, const struct code_place *b, bool by_loop)
{
    if (!a || !b)
        return COMPARE(!a, !b);
    int order = strcmp(a->function, b->function)
                    ?: strcmp(a->module, b->module) ?: strcmp(a->source, b->source);
    return order || !by_loop ? order : strcmp(a->loop, b->loop);
}

static int sort_by_place(const void *left, const void *right, void *by_loop)
{
    const struct run_row *a = *(struct run_row *const *)left, *b = *(struct run_row *const *)right;

    return compare_places(a->place, b->place, *(bool *)by_loop) ?: compare_threads(a, b);
}

static bool gives_time(const struct maker *maker, const struct run_row *row)
{
    return row->process->info.pass + 1 == maker->passes && row->row.calls > 0;
}

static bool gives_counts(const struct run_row *row)
{
    return row->process->info.pass == 0 && row->process->info.events->count > 0;
}

/* Sets the point's time, and how many threads it kept busy. */
static void add_times(const struct maker *maker, struct group group, struct tally *tally,
                      struct point *point)
{
    const struct run_row *previous = NULL;
    struct span *spans = maker->spans;
    size_t count = 0;
    uint64_t slowest_ns = 0;

    for (size_t i = 0; i < group.count; i++) {
        const struct run_row *row = group.rows[i];

        if (row->process->info.pass + 1 == maker->passes)
            tally_add_time(tally, row);
        if (!gives_time(maker, row))
            continue;
        if (!previous || compare_threads(previous, row) != 0)
            spans[count++] =
                (struct span){ .first_ns = UINT64_MAX, .host = row->process->info.host };
        span_add(&spans[count - 1], &row->row);
        slowest_ns = MAX(slowest_ns, spans[count - 1].busy_ns);
        point->samples += row->row.calls;
        previous = row;
    }
    for (size_t i = 0; i < count; i++)
        spans[i].cores = (double)spans[i].busy_ns >= BUSY_SHARE * (double)slowest_ns;
    struct occupancy occupancy = spans_occupancy(spans, count);
    point->hosts = MAX(occupancy.hosts, 1);
    point->busy_threads = occupancy.busy_cores;
    point->runtime_s = (double)spans_elapsed_ns(spans, count) / (double)NS_PER_S;
}

static double work_of(const struct run_row *row)
{
    struct derived derived = derive(row->process->info.events, row->row.totals.events, 1);

    return derived.flops + derived.bytes;
}

/* The share of the counted work that was done on threads where the group was never sampled. */
static double unsampled_work(struct group group)
{
    double all = 0, unsampled = 0, on_thread = 0;
    uint64_t samples = 0;

    for (size_t i = 0; i < group.count && gives_counts(group.rows[i]); i++) {
        on_thread += work_of(group.rows[i]);
        samples += group.rows[i]->row.calls;
        if (i + 1 < group.count && compare_threads(group.rows[i], group.rows[i + 1]) == 0)
            continue;
        all += on_thread;
        unsampled += samples ? 0 : on_thread;
        on_thread = 0;
        samples = 0;
    }
    return all > 0 ? unsampled / all : 0;
}

static struct point make_point(const struct maker *maker, struct group group)
{
    struct point point = { .time_s = NAN };
    struct tally tally = { .passes = 1 };
    const struct run_row *previous = NULL;

    for (size_t i = 0; i < group.count; i++) {
        const struct run_row *row = group.rows[i];

        point.quality |= row->row.incomplete ? QUALITY_INCOMPLETE : 0;
        if (gives_counts(row))
            tally_add_counts(&tally, row->process->info.events, row->row.totals.events, &point);
        if (row->process->info.pass != 0)
            continue;
        point.ranks += !previous || previous->process->rank != row->process->rank;
        point.threads += !previous || compare_threads(previous, row) != 0;
        previous = row;
    }
    add_times(maker, group, &tally, &point);
    /* What ran natively is neither counted nor sampled, unless a native pass gave the times. */
    bool run_lacks_counts = maker->global->quality & QUALITY_FLOPS_MISSING;
    tally.counted_ns = tally.counted_samples && !(run_lacks_counts && maker->passes > 1);
    tally_judge(&tally, &point);
    point.quality |= maker->global->quality & QUALITY_PARTIAL;
    return point;
}

static bool has_enough_samples(const struct maker *maker, const struct point *point)
{
    return point->runtime_s * (double)NS_PER_S > (CODE_SAMPLES_MIN - 0.5) * maker->sample_ns;
}

static char *make_label(const char *app_name, const char *function, const char *loop)
{
    return text_format("%s%s%s%s%s", app_name, *app_name ? "_" : "", function,
                       *loop ? " loop at " : "", text_base_name(loop));
}

static int append(struct points *points, struct point *point)
{
    int result = point->label ? ARRAY_APPEND(points->items, points->count, *point) : -ENOMEM;

    if (result)
        free(point->label);
    return result;
}

/* Static functions of different files can share a name. */
static int tell_twins_apart(struct points *points)
{
    for (size_t i = 0; i < points->count; i++) {
        struct point *point = &points->items[i];
        bool has_twin = false;

        for (size_t j = 0; j < points->count && !has_twin; j++)
            has_twin = strcmp(point->place.function, points->items[j].place.function) == 0 &&
                       compare_places(&point->place, &points->items[j].place, false) != 0;
        if (!has_twin)
            continue;
        char *label =
            text_format("%s [%s%s%s]", point->label, point->place.module,
                        *point->place.source ? " " : "", text_base_name(point->place.source));
        if (!label)
            return -ENOMEM;
        free(point->label);
        point->label = label;
    }
    return 0;
}

/* `rest` has the rows that made no point, and `kept` those that did. */
static int add_remainder(const struct maker *maker, struct group kept, struct group rest,
                         const char *app_name, struct points *points)
{
    const struct point *global = maker->global;
    struct point others = { 0 };

    qsort(rest.rows, rest.count, sizeof(void *), sort_by_thread);
    qsort(kept.rows, kept.count, sizeof(void *), sort_by_thread);
    add_times(maker, kept, &(struct tally){ 0 }, &others);
    struct point point = make_point(maker, rest);
    double seconds = MAX(point.runtime_s, global->runtime_s - others.runtime_s);
    bool was_sampled = has_enough_samples(maker, &point) && point.runtime_s > seconds / 2;
    /* Then it holds what could not be counted, or it is everything. */
    if ((global->quality & QUALITY_FLOPS_MISSING) || kept.count == 0)
        point = *global;
    point.calls = 0;
    point.runtime_s = kept.count ? seconds : global->runtime_s;
    if (kept.count && !was_sampled)
        point.quality |= QUALITY_FEW_SAMPLES;
    point.label = make_label(app_name, REMAINDER_NAME, "");
    return append(points, &point);
}

static size_t collect_rows(const struct samples *samples, struct maker *maker,
                           const struct run_row **rows)
{
    double sampled_ns = 0, sample_count = 0;
    size_t count = 0;

    for (size_t i = 0; samples->run && i < samples->run->row_count; i++) {
        const struct run_row *row = samples->run->rows[i];

        if (row->row.kind != ROW_CODE || row->process->info.pass >= maker->passes)
            continue;
        rows[count++] = row;
        sampled_ns += gives_time(maker, row) ? (double)row->row.totals.time_ns : 0;
        sample_count += gives_time(maker, row) ? (double)row->row.calls : 0;
    }
    maker->sample_ns = sample_count > 0 ? sampled_ns / sample_count : INFINITY;
    return count;
}

static bool deserves_point(const struct maker *maker, struct group group, const struct point *point)
{
    return group.rows[0]->place && point->samples >= CODE_SAMPLES_MIN &&
           has_enough_samples(maker, point) && unsampled_work(group) <= UNSAMPLED_WORK_MAX;
}

/* `kept` and `rest` have room for all of the rows. */
static int make_points(const struct maker *maker, struct group all, struct group kept,
                       struct group rest, const char *app_name, struct points *points)
{
    bool by_loop = maker->by_loop;

    qsort_r(all.rows, all.count, sizeof(void *), sort_by_place, &by_loop);
    for (size_t first = 0; first < all.count;) {
        struct group group = { all.rows + first, 0 };
        const struct code_place *place = group.rows[0]->place;

        while (first < all.count && compare_places(place, all.rows[first]->place, by_loop) == 0) {
            group.count++;
            first++;
        }
        struct point point = make_point(maker, group);
        struct group *side = deserves_point(maker, group, &point) ? &kept : &rest;
        memcpy(side->rows + side->count, group.rows, group.count * sizeof(void *));
        side->count += group.count;
        if (side == &rest)
            continue;
        point.place = *place;
        if (!by_loop)
            point.place.loop = point.place.inlined = "";
        point.label = make_label(app_name, place->function, point.place.loop);
        if (append(points, &point))
            return -ENOMEM;
    }
    if (tell_twins_apart(points))
        return -ENOMEM;
    if (points->count)
        qsort(points->items, points->count, sizeof(struct point), points_compare_slowest_first);
    return add_remainder(maker, kept, rest, app_name, points);
}

int code_points_make(const struct samples *samples, const struct point *global, bool by_loop,
                     const char *app_name, struct points *points)
{
    size_t room = (samples->run ? samples->run->row_count : 0) + 1;
    const struct run_row **rows = calloc(3 * room, sizeof(void *));
    struct maker maker = { .global = global,
                           .passes = samples->passes,
                           .by_loop = by_loop,
                           .spans = calloc(room, sizeof(struct span)) };
    int result = -ENOMEM;

    if (rows && maker.spans)
        result = make_points(&maker, (struct group){ rows, collect_rows(samples, &maker, rows) },
                             (struct group){ rows + room, 0 }, (struct group){ rows + 2 * room, 0 },
                             app_name, points);
    free(maker.spans);
    free(rows);
    return result;
}
