#include "common/points/aggregate.h"

#include <stdio.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/sort.h"
#include "common/base/text.h"
#include "common/points/code_points.h"
#include "common/points/elapsed.h"
#include "common/points/tally.h"

#define SAME_WORK_TOLERANCE 0.01

const char *const aggregation_names[] = {
    "global",   "rank", "thread",  "region_merged", "region_per_thread",
    "function", "loop", "library", "inclusive",     NULL,
};

enum aggregation aggregation_named(const char *name)
{
    for (enum aggregation mode = 0; name && mode < AGGREGATION_COUNT; mode++) {
        if (strcmp(name, aggregation_names[mode]) == 0)
            return mode;
    }
    return NO_AGGREGATION;
}

const char *aggregation_title(enum aggregation mode)
{
    static const char *const titles[NO_AGGREGATION + 1] = {
        [AGGREGATE_RANK] = "Rank",
        [AGGREGATE_THREAD] = "Thread",
        [AGGREGATE_REGION_MERGED] = "Region",
        [AGGREGATE_REGION_PER_THREAD] = "Region",
        [AGGREGATE_FUNCTION] = "Function",
        [AGGREGATE_LOOP] = "Loop",
        [AGGREGATE_LIBRARY] = "Library",
        [AGGREGATE_INCLUSIVE] = "Function with callees",
    };

    return titles[mode] ?: "Point";
}

/* What tells the points of a mode apart. */
struct grouping {
    bool by_rank, by_thread, by_region;
};

static const struct grouping groupings[AGGREGATION_COUNT] = {
    [AGGREGATE_GLOBAL] = { 0 },
    [AGGREGATE_RANK] = { .by_rank = true },
    [AGGREGATE_THREAD] = { .by_rank = true, .by_thread = true },
    [AGGREGATE_REGION_MERGED] = { .by_region = true },
    [AGGREGATE_REGION_PER_THREAD] = { .by_rank = true, .by_thread = true, .by_region = true },
};

static int compare_groups(const struct run_row *a, const struct run_row *b,
                          const struct grouping *grouping)
{
    int order = grouping->by_rank ? COMPARE(a->process->rank, b->process->rank) : 0;

    if (order == 0 && grouping->by_thread)
        order = COMPARE(a->thread, b->thread);
    if (order || !grouping->by_region || a->row.name == b->row.name)
        return order;
    if (a->row.kind == ROW_INTERVAL)
        return strverscmp(a->row.name, b->row.name);
    return strcmp(a->row.name, b->row.name);
}

static int compare_threads(const struct run_row *a, const struct run_row *b)
{
    int order = COMPARE(a->process->rank, b->process->rank);

    if (order == 0)
        order = COMPARE(a->thread, b->thread);
    if (order == 0)
        order = COMPARE(a->process->info.id, b->process->info.id);
    if (order == 0)
        order = COMPARE(a->row.thread.serial, b->row.thread.serial);
    return order;
}

static int compare_merged_rows(const void *left, const void *right, void *grouping)
{
    const struct merged_row *a = left, *b = right;
    int order = compare_groups(a->timed, b->timed, grouping);

    return order ? order : compare_threads(a->timed, b->timed);
}

static char *make_label(const struct run_row *row, const struct grouping *grouping,
                        const char *app_name)
{
    char rank[24], thread[24];
    const char *parts[5] = { 0 };
    size_t count = 0;

    snprintf(rank, sizeof(rank), "rank%u", row->process->rank);
    snprintf(thread, sizeof(thread), "thread%u", row->thread);
    if (*app_name)
        parts[count++] = app_name;
    if (grouping->by_rank)
        parts[count++] = rank;
    if (grouping->by_thread)
        parts[count++] = thread;
    if (grouping->by_region)
        parts[count++] = row->row.name;
    return count ? text_join(parts, "_") : strdup("global");
}

/* The run's code rows, in the order of the points that they belong to. */
struct code_index {
    struct owned_code *items;
    size_t count;
    struct grouping grouping;
};

static int compare_owners(const void *left, const void *right, void *grouping)
{
    const struct owned_code *a = left, *b = right;

    return compare_groups(a->owner, b->owner, grouping);
}

/* The one row of a thread that has no regions holds all of its code. */
static int code_index_make(const struct run *run, struct grouping grouping,
                           struct code_index *index)
{
    *index = (struct code_index){ .grouping = grouping };
    if (!run || !run->has_evidence)
        return 0;
    index->grouping.by_region &= run->has_regions;
    int result = list_owned_code(run, index->grouping.by_region, &index->items, &index->count);
    if (index->count)
        qsort_r(index->items, index->count, sizeof(*index->items), compare_owners,
                &index->grouping);
    return result;
}

static int add_loops(const struct code_index *index, const struct run_row *member,
                     double own_seconds, struct point *point)
{
    size_t first = 0, count = 0;

    for (size_t end = index->count; first < end;) {
        size_t middle = first + (end - first) / 2;

        if (compare_groups(index->items[middle].owner, member, &index->grouping) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (first + count < index->count &&
           compare_groups(index->items[first + count].owner, member, &index->grouping) == 0)
        count++;
    if (count == 0)
        return 0;
    const struct run_row **rows = calloc(count, sizeof(void *));
    if (!rows)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        rows[i] = index->items[first + i].code;
    int result = point_loops_make(rows, count, own_seconds, &point->loops);
    /* The rows of a large job's later ranks are missing, and threads can share theirs. */
    if (fabs(point->loops.bytes - point->bytes) <= SAME_WORK_TOLERANCE * point->bytes)
        point->instructions = point->loops.instructions;
    free(rows);
    return result;
}

/* A point in the making. Its merged rows are added in the order of their threads. */
struct group {
    const struct run_row *first, *previous; /* the latter is the last that counted */
    struct point point;
    struct tally tally;
    struct span *spans;
    size_t span_count;
    struct thread_shares shares;
    const struct code_index *code;
    double own_seconds; /* of its rows that may have evidence below them */
};

static void group_clear(struct group *group)
{
    free(group->spans);
    free(group->shares.items);
}

static int group_add(struct group *group, const struct merged_row *merged_row, bool counts_nested)
{
    const struct run_row *timed = merged_row->timed, *previous = group->previous;
    const struct event_set *events = merged_row->counted->process->info.events;
    struct point *point = &group->point;

    if (merged_row->incomplete)
        point->quality |= QUALITY_INCOMPLETE;
    if (!counts_nested && !timed->row.outermost)
        return 0;
    bool new_rank = !previous || previous->process->rank != timed->process->rank;
    point->ranks += new_rank;
    point->threads += new_rank || previous->thread != timed->thread;
    if ((!previous || compare_threads(previous, timed) != 0) &&
        ARRAY_APPEND(group->spans, group->span_count, span_start(timed)))
        return -ENOMEM;
    span_add(&group->spans[group->span_count - 1], &timed->row);
    group->previous = timed;
    point->calls += timed->row.calls;
    if (group->code->count && row_may_have_evidence(timed))
        group->own_seconds += row_own_seconds(timed);
    double flops = tally_add(&group->tally, merged_row, point);
    /* The tally compares the next merged row's events with these, at no cost if they are the same.
     */
    if (events->count)
        point->events = events;
    return thread_shares_add(&group->shares, timed, flops);
}

static int group_finish(struct group *group, const struct grouping *grouping, const char *app_name,
                        const struct run *run, struct points *points)
{
    const struct run_row *last = group->previous;
    struct point *point = &group->point;

    if (last && last->row.kind == ROW_REGION)
        spans_find_callers(group->spans, group->span_count);
    tally_set_times(&group->tally, group->spans, group->span_count, point);
    point->host = last && point->hosts == 1 ? last->process->info.host : NULL;
    point->time_s = NAN;
    if (last && grouping->by_region && last->row.kind == ROW_INTERVAL)
        point->time_s =
            (double)(last->row.last_ns - last->process->info.start_ns) / (double)NS_PER_S;
    tally_set_counts(&group->tally, point);
    if (!grouping->by_rank && run && run->missing_ranks)
        point->quality |= QUALITY_PARTIAL;
    if (!grouping->by_rank && !grouping->by_region && run && run->lacks_processes)
        point->quality |= QUALITY_INCOMPLETE;
    point_set_ratios(point);
    /* The points of single ranks or threads show the balance themselves. */
    if (!grouping->by_rank && thread_shares_weigh(&group->shares, point_busy_threads(point),
                                                  !isnan(point->flops), &point->balance))
        return -ENOMEM;
    if (add_loops(group->code, group->first, group->own_seconds, point)) {
        point_clear(point);
        return -ENOMEM;
    }
    point->label = make_label(group->first, grouping, app_name);
    return points_append(points, point);
}

static int aggregate_sorted(struct merged_rows *merged, struct grouping grouping,
                            const struct code_index *code, const char *app_name,
                            struct points *points)
{
    const struct merged_row *next = merged->items, *end = next + merged->count;
    int result = 0;

    sort_mostly_sorted(merged->items, merged->count, sizeof(*next), compare_merged_rows, &grouping);
    while (result == 0 && next < end) {
        struct group group = { .first = next->timed, .tally.passes = merged->passes, .code = code };

        while (result == 0 && next < end &&
               compare_groups(group.first, next->timed, &grouping) == 0)
            result = group_add(&group, next++, grouping.by_region);
        if (result == 0)
            result = group_finish(&group, &grouping, app_name, merged->run, points);
        group_clear(&group);
    }
    return result;
}

/* The merged rows of one name, in the order of their threads. */
struct region_rows {
    const struct run_row *first;
    const struct merged_row **items;
    size_t count;
};

struct regions {
    struct region_rows *items;
    size_t count;
};

static int compare_regions(const void *left, const void *right)
{
    const struct region_rows *a = left, *b = right;

    return compare_groups(a->first, b->first, &groupings[AGGREGATE_REGION_MERGED]);
}

/* Returns 0, -ENOMEM, or -E2BIG if there are too many names. */
static int split_by_name(const struct merged_rows *merged, struct regions *regions)
{
    enum { NAMES_MAX = 256 };
    size_t index = 0;

    for (size_t i = 0; i < merged->count; i++) {
        const struct run_row *row = merged->items[i].timed;
        size_t count = regions->count, tried = 0;

        /* Threads tend to meet their regions in the same order. */
        for (; tried < count && regions->items[index].first->row.name != row->row.name; tried++)
            index = index + 1 < count ? index + 1 : 0;
        if (tried == NAMES_MAX)
            return -E2BIG;
        if (tried == count) {
            index = count;
            if (ARRAY_APPEND(regions->items, regions->count, (struct region_rows){ .first = row }))
                return -ENOMEM;
        }
        struct region_rows *region = &regions->items[index];
        if (array_make_room(&region->items, region->count, sizeof(void *)))
            return -ENOMEM;
        region->items[region->count++] = &merged->items[i];
    }
    return 0;
}

/* A region's rows lie far apart. Each pointer is followed some rows after its target was fetched.
 */
static void prefetch_after(const struct region_rows *region, size_t index)
{
    const size_t step = 4, row_and_counts = sizeof(struct run_row) + 3 * (size_t)LINE_BYTES;

    if (index + 3 * step >= region->count)
        return;
    __builtin_prefetch(region->items[index + 3 * step]);
    for (size_t offset = 0; offset < row_and_counts; offset += LINE_BYTES)
        __builtin_prefetch((const char *)region->items[index + 2 * step]->timed + offset);
    __builtin_prefetch(&region->items[index + step]->timed->process->rank);
    __builtin_prefetch(&region->items[index + step]->timed->process->info.events);
}

static int aggregate_region(const struct region_rows *region, const struct merged_rows *merged,
                            const struct code_index *code, const char *app_name,
                            struct points *points)
{
    struct group group = { .first = region->first, .tally.passes = merged->passes, .code = code };
    int result = 0;

    for (size_t i = 0; result == 0 && i < region->count; i++) {
        prefetch_after(region, i);
        result = group_add(&group, region->items[i], true);
    }
    if (result == 0)
        result = group_finish(&group, &groupings[AGGREGATE_REGION_MERGED], app_name, merged->run,
                              points);
    group_clear(&group);
    return result;
}

/* For the usual large job: a few names, which its rows share, on a great many threads. Sorting
 * those by name would miss the cache at every step. The points are made one by one, since the spans
 * of all would add a fifth to the run's memory. Returns -E2BIG if there are too many names. */
static int aggregate_few_regions(struct merged_rows *merged, const struct code_index *code,
                                 const char *app_name, struct points *points)
{
    struct grouping by_thread = groupings[AGGREGATE_GLOBAL];
    struct regions regions = { 0 };

    sort_mostly_sorted(merged->items, merged->count, sizeof(struct merged_row), compare_merged_rows,
                       &by_thread);
    int result = split_by_name(merged, &regions);
    if (regions.count)
        qsort(regions.items, regions.count, sizeof(*regions.items), compare_regions);
    for (size_t i = 0; i < regions.count; i++) {
        if (result == 0)
            result = aggregate_region(&regions.items[i], merged, code, app_name, points);
        free(regions.items[i].items);
    }
    free(regions.items);
    return result;
}

static int aggregate_rows(struct merged_rows *merged, enum aggregation mode, const char *app_name,
                          struct points *points)
{
    struct code_index code;
    int result = code_index_make(merged->run, groupings[mode], &code);

    *points = (struct points){ 0 };
    if (result == 0 && mode == AGGREGATE_REGION_MERGED)
        result = aggregate_few_regions(merged, &code, app_name, points);
    if (result == -E2BIG || (result == 0 && mode != AGGREGATE_REGION_MERGED))
        result = aggregate_sorted(merged, groupings[mode], &code, app_name, points);
    free(code.items);
    return result;
}

int aggregate(struct merged_rows *merged, enum aggregation mode, const char *app_name,
              struct points *points)
{
    struct points global;

    if (!aggregation_is_by_code(mode))
        return aggregate_rows(merged, mode, app_name, points);
    *points = (struct points){ 0 };
    int result = aggregate_rows(merged, AGGREGATE_GLOBAL, "", &global);
    if (result == 0 && global.count)
        result = code_points_make(merged, global.items, mode, app_name, points);
    points_free(&global);
    return result;
}

struct job_extent merged_rows_extent(struct merged_rows *merged)
{
    struct grouping by_thread = groupings[AGGREGATE_GLOBAL];
    struct job_extent extent = { 0 };
    const struct run_row *previous = NULL;
    uint32_t threads_of_rank = 0;

    sort_mostly_sorted(merged->items, merged->count, sizeof(struct merged_row), compare_merged_rows,
                       &by_thread);
    for (size_t i = 0; i < merged->count; i++) {
        const struct run_row *row = merged->items[i].timed;
        bool is_new_rank = !previous || previous->process->rank != row->process->rank;

        if (!is_new_rank && previous->thread == row->thread)
            continue;
        threads_of_rank = is_new_rank ? 1 : threads_of_rank + 1;
        extent.ranks += is_new_rank;
        extent.threads++;
        extent.threads_per_rank = MAX(extent.threads_per_rank, threads_of_rank);
        previous = row;
    }
    return extent;
}
