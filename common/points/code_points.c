#include "common/points/code_points.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/points/aggregate.h"
#include "common/points/elapsed.h"
#include "common/points/tally.h"

/* A thread with less than this share of a point's time does not keep a core busy for it. */
#define BUSY_SHARE 0.1

/* Threads that are too short to be sampled can do this much of a point's work. */
#define UNSAMPLED_WORK_MAX 0.1

/* With less of the run's time and FLOPs, a point that is no code is not worth a word. */
#define NOTABLE_SHARE 0.01

/* Starting and ending a program can keep it off the CPU for this long. */
#define NOTABLE_OFF_CPU_S 0.01

struct maker {
    const struct point *global;
    uint32_t timed_pass; /* the first pass gives the counts, and this one the times */
    enum aggregation mode;
    bool has_counts;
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
    int order = COMPARE(a->process->info.pass, b->process->info.pass);

    if (order == 0)
        order = COMPARE(a->process->rank, b->process->rank);
    if (order == 0)
        order = COMPARE(a->process->info.id, b->process->info.id);
    if (order == 0)
        order = COMPARE(a->row.thread.serial, b->row.thread.serial);
    return order;
}

static int sort_by_thread(const void *left, const void *right)
{
    return compare_threads(*(struct run_row *const *)left, *(struct run_row *const *)right);
}

/* A compiler makes several loops of one in the source, and those are one point. */
static int compare_places(const struct code_place *a, const struct code_place *b,
                          enum aggregation mode)
{
    if (!a || !b)
        return COMPARE(!a, !b);
    if (mode == AGGREGATE_LIBRARY)
        return strcmp(code_place_library(a), code_place_library(b));
    int order = strcmp(a->function, b->function);
    if (order == 0)
        order = strcmp(a->module, b->module);
    if (order == 0)
        order = strcmp(a->source, b->source);
    if (order == 0 && mode == AGGREGATE_LOOP)
        order = strcmp(a->loop, b->loop);
    return order;
}

static int sort_by_place(const void *left, const void *right, void *mode)
{
    const struct run_row *a = *(struct run_row *const *)left, *b = *(struct run_row *const *)right;
    int order = compare_places(a->place, b->place, *(enum aggregation *)mode);

    return order ? order : compare_threads(a, b);
}

static bool gives_time(const struct maker *maker, const struct run_row *row)
{
    return row->process->info.pass == maker->timed_pass && row->row.calls > 0;
}

bool is_pseudo_point(const char *name)
{
    return strcmp(name, OFF_CPU_NAME) == 0 || strcmp(name, REMAINDER_NAME) == 0;
}

static bool process_counts_code(const struct run_process *process)
{
    return process->info.events->count > 0 && strcmp(process->info.source, "dbi") == 0;
}

bool run_counts_only_totals(const struct run *run)
{
    bool has_counts = false;

    for (size_t i = 0; i < run->process_count; i++) {
        const struct run_process *process = run->processes[i];

        if (process->row_count && process_counts_code(process))
            return false;
        has_counts |= process->row_count && process->info.events->count;
    }
    return has_counts;
}

static bool gives_counts(const struct run_row *row)
{
    return row->process->info.pass == 0 && process_counts_code(row->process);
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

        if (row->process->info.pass == maker->timed_pass)
            tally_add_time(tally, row);
        if (!gives_time(maker, row))
            continue;
        if (!previous || compare_threads(previous, row) != 0)
            spans[count++] = span_start(row);
        span_add(&spans[count - 1], &row->row);
        slowest_ns = MAX(slowest_ns, spans[count - 1].busy_ns);
        point->samples += row->row.calls;
        previous = row;
    }
    for (size_t i = 0; i < count; i++)
        spans[i].cores = (double)spans[i].busy_ns >= BUSY_SHARE * (double)slowest_ns;
    tally_set_times(tally, spans, count, point);
    point->hosts = MAX(point->hosts, 1);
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

static struct point make_point(const struct maker *maker, struct group group, bool has_all_counts)
{
    struct point point = { .time_s = NAN };
    struct tally tally = { .passes = 1 };
    const struct run_row *previous = NULL;

    for (size_t i = 0; i < group.count; i++) {
        const struct run_row *row = group.rows[i];

        point.quality |= row->row.incomplete ? QUALITY_INCOMPLETE : 0;
        if (gives_counts(row)) {
            tally_add_counts(&tally, row->process->info.events, row->row.totals.events, &point);
            point.instructions += row->row.instructions;
        }
        if (row->process->info.pass != 0)
            continue;
        point.ranks += !previous || previous->process->rank != row->process->rank;
        point.threads += !previous || compare_threads(previous, row) != 0;
        previous = row;
    }
    add_times(maker, group, &tally, &point);
    tally.counted_ns = has_all_counts && (group.count ? tally.counted_rows : maker->has_counts);
    tally_set_counts(&tally, &point);
    if (isnan(point.bytes))
        point.instructions = 0;
    point.quality |= maker->global->quality & QUALITY_PARTIAL;
    return point;
}

static bool has_enough_samples(const struct maker *maker, const struct point *point)
{
    return point->runtime_s * (double)NS_PER_S > (CODE_SAMPLES_MIN - 0.5) * maker->sample_ns;
}

char *code_point_label(const char *app_name, const char *function, const char *loop)
{
    return text_format("%s%s%s%s%s", app_name, *app_name ? "_" : "", function,
                       *loop ? LOOP_INFIX : "", text_base_name(loop));
}

static int append(struct points *points, struct point *point)
{
    point_set_ratios(point);
    return points_append(points, point);
}

/* Static functions of different files can share a name. */
static int tell_twins_apart(struct points *points)
{
    for (size_t i = 0; i < points->count; i++) {
        struct point *point = &points->items[i];
        bool has_twin = false;

        for (size_t j = 0; j < points->count && !has_twin; j++)
            has_twin =
                strcmp(point->place.function, points->items[j].place.function) == 0 &&
                compare_places(&point->place, &points->items[j].place, AGGREGATE_FUNCTION) != 0;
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

/* 0 if there is too little of it for a point. */
static double off_cpu_seconds(const struct point *global)
{
    double seconds = global->time_parts[TIME_OFF_CPU];

    return seconds >= fmax(NOTABLE_OFF_CPU_S, NOTABLE_SHARE * global->runtime_s) ? seconds : 0;
}

/* How much longer than its slowest thread's CPU time it took, because its threads took turns. */
static double seconds_in_turn(const struct point *point)
{
    if (!point_is_oversubscribed(point) || point->lacks_rates)
        return 0;
    return fmax(point_shared_cpu_seconds(point) - point->runtime_s, 0);
}

/* Else nine threads on two CPUs would seem as fast as on nine. Takes the time from `*off_cpu_s`. */
static void add_time_in_turn(struct point *point, double share, double *off_cpu_s)
{
    double seconds = fmin(share * seconds_in_turn(point), *off_cpu_s);

    if (!(seconds > 0))
        return;
    if (isnan(point->time_parts[TIME_OWN]) && isnan(point->time_parts[TIME_UNKNOWN]))
        point->time_parts[TIME_UNKNOWN] = point->runtime_s;
    point->time_parts[TIME_OFF_CPU] = seconds;
    point->runtime_s += seconds;
    *off_cpu_s -= seconds;
    point_set_ratios(point);
}

/* Returns the run's time off the CPU that is left. */
static double share_out_time_in_turn(const struct point *global, struct points *points,
                                     struct point *remainder)
{
    double off_cpu_s = off_cpu_seconds(global), wanted_s = seconds_in_turn(remainder);

    for (size_t i = 0; i < points->count; i++)
        wanted_s += seconds_in_turn(&points->items[i]);
    double share = fmin(off_cpu_s / wanted_s, 1);
    for (size_t i = 0; i < points->count; i++)
        add_time_in_turn(&points->items[i], share, &off_cpu_s);
    add_time_in_turn(remainder, share, &off_cpu_s);
    return off_cpu_s;
}

static int add_off_cpu(const struct maker *maker, double seconds, const char *app_name,
                       struct points *points)
{
    const struct point *global = maker->global;
    struct point point = {
        .runtime_s = seconds,
        .overhead_s = NAN,
        .time_s = NAN,
        .hosts = global->hosts,
        .ranks = global->ranks,
        .threads = global->threads,
        .busy_threads = 1,
    };

    if (seconds < NS_PER_MS / (double)NS_PER_S)
        return 0;
    if (!maker->has_counts || isnan(global->flops)) {
        point.flops = point.bytes = NAN;
        point.quality = QUALITY_FLOPS_MISSING | QUALITY_BYTES_MISSING;
    }
    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        point.mix[part] = NAN;
    time_parts_forget(point.time_parts);
    point.time_parts[TIME_OFF_CPU] = point.runtime_s;
    point.label = code_point_label(app_name, OFF_CPU_NAME, "");
    return append(points, &point);
}

/* The remainder of a run in which no function made a point. */
static struct point all_on_cpu(const struct point *global)
{
    struct point point = *global;
    double off_cpu_s = off_cpu_seconds(global);

    point.runtime_s -= off_cpu_s;
    point.overhead_s = isnan(point.overhead_s) ? NAN : fmin(point.overhead_s, point.runtime_s);
    if (off_cpu_s > 0)
        point.time_parts[TIME_OFF_CPU] = NAN;
    return point;
}

/* Makes the point last `seconds`. What its samples do not explain is not known to be its own work.
 */
static void stretch(struct point *point, double seconds)
{
    double *parts = point->time_parts;

    if (seconds > point->runtime_s && !isnan(parts[TIME_OWN]))
        parts[TIME_UNKNOWN] = seconds - point->runtime_s;
    point->runtime_s = seconds;
}

static bool is_notable(const struct point *point, const struct point *global)
{
    return point->runtime_s >= NOTABLE_SHARE * global->runtime_s ||
           point->flops > NOTABLE_SHARE * global->flops;
}

/* `rest` has the rows that made no point, and `kept` those that did. */
static struct point make_remainder(const struct maker *maker, struct group kept, struct group rest)
{
    const struct point *global = maker->global;
    struct point others = { 0 };

    qsort(rest.rows, rest.count, sizeof(void *), sort_by_thread);
    qsort(kept.rows, kept.count, sizeof(void *), sort_by_thread);
    add_times(maker, kept, &(struct tally){ 0 }, &others);
    /* If the run lacks counts, then the remainder holds what could not be counted. */
    struct point point = make_point(maker, rest, !isnan(global->flops));
    double unexplained_s = global->runtime_s - off_cpu_seconds(global) - others.runtime_s;
    double seconds = MAX(point.runtime_s, unexplained_s);
    bool was_sampled = has_enough_samples(maker, &point) && point.runtime_s > seconds / 2;
    stretch(&point, seconds);
    point.quality |= global->quality & QUALITY_INCOMPLETE;
    point.lacks_rates = !was_sampled;
    if (!was_sampled && is_notable(&point, global))
        point.quality |= QUALITY_FEW_SAMPLES;
    return point;
}

/* A run of which nothing is known but its time stays one point. */
static bool is_only_timed(const struct point *global, struct group kept)
{
    return kept.count == 0 && isnan(global->flops);
}

static struct point remainder_of(const struct maker *maker, struct group kept, struct group rest)
{
    struct point point = *maker->global;

    if (kept.count)
        point = make_remainder(maker, kept, rest);
    else if (!is_only_timed(maker->global, kept))
        point = all_on_cpu(maker->global);
    point.calls = 0;
    point.loops = (struct point_loops){ 0 };
    point.balance = (struct balance){ 0 };
    return point;
}

/* A row's time can hold more than its samples, such as all of MPI_Init. */
static double sampled_time_ns(const struct run_row *row)
{
    uint32_t period_ns = row->process->info.sample_period_ns;

    return period_ns ? (double)row->row.calls * period_ns : (double)row->row.totals.time_ns;
}

static size_t collect_rows(const struct merged_rows *merged, struct maker *maker,
                           const struct run_row **rows)
{
    double sampled_ns = 0, sample_count = 0;
    size_t count = 0;

    for (size_t i = 0; merged->run && i < merged->run->row_count; i++) {
        const struct run_row *row = merged->run->rows[i];
        uint32_t pass = row->process->info.pass;

        if (row->row.kind != ROW_CODE || row->process->is_launcher ||
            (pass != 0 && pass != maker->timed_pass))
            continue;
        rows[count++] = row;
        maker->has_counts |= gives_counts(row);
        if (!gives_time(maker, row))
            continue;
        sampled_ns += sampled_time_ns(row);
        sample_count += (double)row->row.calls;
    }
    maker->sample_ns = sample_count > 0 ? sampled_ns / sample_count : INFINITY;
    return count;
}

static bool deserves_point(const struct maker *maker, struct group group, const struct point *point)
{
    const struct code_place *place = group.rows[0]->place;

    if (!place || (maker->mode != AGGREGATE_LIBRARY && place_is_only_a_module(place)))
        return false;
    return point->samples >= CODE_SAMPLES_MIN && has_enough_samples(maker, point) &&
           unsampled_work(group) <= UNSAMPLED_WORK_MAX;
}

static int weigh(struct group group, struct point *point)
{
    struct thread_shares shares = { 0 };
    int result = 0;

    for (size_t i = 0; result == 0 && i < group.count && gives_counts(group.rows[i]); i++) {
        const struct run_row *row = group.rows[i];
        struct derived derived = derive(row->process->info.events, row->row.totals.events, 1);

        result = thread_shares_add(&shares, row, derived.flops);
    }
    if (result == 0)
        result = thread_shares_weigh(&shares, point_busy_threads(point), !isnan(point->flops),
                                     &point->balance);
    free(shares.items);
    return result;
}

static int add_loops(const struct maker *maker, struct group group, struct point *point)
{
    const struct run_row **rows = calloc(group.count, sizeof(void *));
    double own_seconds = 0;
    size_t count = 0;

    if (!rows)
        return -ENOMEM;
    for (size_t i = 0; i < group.count; i++) {
        const struct run_row *row = group.rows[i];

        if (!row_may_have_evidence(row))
            continue;
        if (gives_counts(row))
            rows[count++] = row;
        if (row->process->info.pass == maker->timed_pass)
            own_seconds += row_own_seconds(row);
    }
    int result = point_loops_make(rows, count, own_seconds, &point->loops);
    free(rows);
    return result;
}

static int add_code(const struct maker *maker, struct group group, struct point *point,
                    const char *app_name, struct points *points)
{
    struct code_place place = *group.rows[0]->place;

    if (maker->mode != AGGREGATE_LOOP)
        place.loop = place.inlined = "";
    if (maker->mode == AGGREGATE_LIBRARY) {
        place.function = (char *)code_place_library(group.rows[0]->place);
        place.source = "";
    }
    if (weigh(group, point) || add_loops(maker, group, point) ||
        code_place_copy(&place, &point->place)) {
        point_clear(point);
        return -ENOMEM;
    }
    point->label = code_point_label(app_name, place.function, place.loop);
    return append(points, point);
}

/* `kept` and `rest` have room for all of the rows. */
static int make_points(const struct maker *maker, struct group all, struct group kept,
                       struct group rest, const char *app_name, struct points *points)
{
    enum aggregation mode = maker->mode;
    /* What ran natively is neither counted nor sampled, unless a native pass gave the times. */
    bool has_all_counts = !isnan(maker->global->flops) || maker->timed_pass == 0;

    qsort_r(all.rows, all.count, sizeof(void *), sort_by_place, &mode);
    for (size_t first = 0; first < all.count;) {
        struct group group = { all.rows + first, 0 };
        const struct code_place *place = group.rows[0]->place;

        while (first < all.count && compare_places(place, all.rows[first]->place, mode) == 0) {
            group.count++;
            first++;
        }
        struct point point = make_point(maker, group, has_all_counts);
        struct group *side = deserves_point(maker, group, &point) ? &kept : &rest;
        memcpy(side->rows + side->count, group.rows, group.count * sizeof(void *));
        side->count += group.count;
        if (side == &kept && add_code(maker, group, &point, app_name, points))
            return -ENOMEM;
    }
    if (tell_twins_apart(points))
        return -ENOMEM;
    struct point remainder = remainder_of(maker, kept, rest);
    double off_cpu_s = is_only_timed(maker->global, kept)
                           ? 0
                           : share_out_time_in_turn(maker->global, points, &remainder);
    if (points->count)
        qsort(points->items, points->count, sizeof(struct point), points_compare_slowest_first);
    if (add_off_cpu(maker, off_cpu_s, app_name, points))
        return -ENOMEM;
    remainder.label = code_point_label(app_name, REMAINDER_NAME, "");
    return append(points, &remainder);
}

int code_points_make(const struct merged_rows *merged, const struct point *global,
                     enum aggregation mode, const char *app_name, struct points *points)
{
    size_t room = (merged->run ? merged->run->row_count : 0) + 1;
    const struct run_row **rows = calloc(3 * room, sizeof(void *));
    struct maker maker = { .global = global,
                           .timed_pass = merged_rows_timed_pass(merged),
                           .mode = mode,
                           .spans = calloc(room, sizeof(struct span)) };
    int result = -ENOMEM;

    if (rows && maker.spans)
        result = make_points(&maker, (struct group){ rows, collect_rows(merged, &maker, rows) },
                             (struct group){ rows + room, 0 }, (struct group){ rows + 2 * room, 0 },
                             app_name, points);
    free(maker.spans);
    free(rows);
    return result;
}
