#include "common/model/aggregate.h"

#include <stdio.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/model/code_points.h"
#include "common/model/elapsed.h"
#include "common/model/sort.h"
#include "common/model/tally.h"

const char *const aggregation_names[] = {
    "global", "rank", "thread", "region_merged", "region_per_thread", "function", "loop", NULL,
};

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
    if (order == 0 && grouping->by_region && a->row.name != b->row.name)
        order = (a->row.kind == ROW_INTERVAL ? strverscmp : strcmp)(a->row.name, b->row.name);
    return order;
}

static int compare_threads(const struct run_row *a, const struct run_row *b)
{
    return COMPARE(a->process->rank, b->process->rank)
               ?: COMPARE(a->thread, b->thread)
               ?: COMPARE(a->process->info.id, b->process->info.id)
                  ?: COMPARE(a->row.thread.serial, b->row.thread.serial);
}

static int compare_samples(const void *left, const void *right, void *grouping)
{
    const struct sample *a = left, *b = right;

    return compare_groups(a->timed, b->timed, grouping) ?: compare_threads(a->timed, b->timed);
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

enum { PREFETCH_DISTANCE = 8, CACHE_LINE = 64 };

static void prefetch(const struct run_row *row)
{
    for (size_t offset = 0; offset < sizeof(*row); offset += CACHE_LINE)
        __builtin_prefetch((const char *)row + offset);
}

/* `samples` is one group, sorted by thread; `spans` has room for one span per sample. */
static void make_point(const struct sample *samples, size_t count, const struct grouping *grouping,
                       uint32_t passes, struct span *spans, struct point *point)
{
    const struct run_row *previous = NULL;
    struct tally tally = { .passes = passes };
    size_t span_count = 0;

    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        const struct run_row *timed = sample->timed;

        if (sample + PREFETCH_DISTANCE < samples + count)
            prefetch(sample[PREFETCH_DISTANCE].timed);
        if (sample->incomplete)
            point->quality |= QUALITY_INCOMPLETE;
        if (!grouping->by_region && !timed->row.outermost)
            continue;
        bool new_rank = !previous || previous->process->rank != timed->process->rank;
        point->ranks += new_rank;
        point->threads += new_rank || previous->thread != timed->thread;
        if (!previous || compare_threads(previous, timed) != 0)
            spans[span_count++] =
                (struct span){ .first_ns = UINT64_MAX, .host = timed->process->info.host };
        span_add(&spans[span_count - 1], &timed->row);
        previous = timed;

        point->calls += timed->row.calls;
        tally_add(&tally, sample, point);
        /* The tally compares each sample's events with these, at no cost if they are the same. */
        if (sample->counted->process->info.events.count)
            point->events = &sample->counted->process->info.events;
    }
    struct occupancy occupancy = spans_occupancy(spans, span_count);
    point->hosts = occupancy.hosts;
    point->host = occupancy.hosts == 1 ? spans->host : NULL;
    point->busy_threads = occupancy.busy_cores;
    point->runtime_s = (double)spans_elapsed_ns(spans, span_count) / (double)NS_PER_S;
    point->time_s = NAN;
    if (previous && grouping->by_region && previous->row.kind == ROW_INTERVAL)
        point->time_s =
            (double)(previous->row.last_ns - previous->process->info.start_ns) / (double)NS_PER_S;
    tally_judge(&tally, point);
}

/* The samples of one name, which the run's rows share. */
struct name_group {
    const struct run_row *row;
    size_t next; /* how many they are, and then where the next one goes */
};

static int compare_name_groups(const void *left, const void *right)
{
    return compare_groups(((const struct name_group *)left)->row,
                          ((const struct name_group *)right)->row,
                          &groupings[AGGREGATE_REGION_MERGED]);
}

/* Returns the group's index, or `most` if it would be one too many. */
static size_t group_of(const struct run_row *row, struct name_group *groups, size_t *count,
                       size_t most)
{
    size_t index = 0;

    while (index < *count && groups[index].row->row.name != row->row.name)
        index++;
    if (index == *count && index < most)
        groups[(*count)++] = (struct name_group){ .row = row };
    return index;
}

/* Does most of the sorting by region in two passes, for the usual job: a few names on a great many
 * threads. Comparisons would miss the cache twenty times for each row. */
static void gather_by_name(struct samples *samples)
{
    enum { NAMES_MAX = 256 };
    struct name_group groups[NAMES_MAX];
    size_t count = 0, start = 0;

    for (size_t i = 0; i < samples->count; i++) {
        size_t index = group_of(samples->items[i].timed, groups, &count, NAMES_MAX);

        if (index == NAMES_MAX)
            return;
        groups[index].next++;
    }
    size_t *places = count > 1 ? malloc(samples->count * sizeof(*places)) : NULL;
    if (!places)
        return;
    qsort(groups, count, sizeof(*groups), compare_name_groups);
    for (size_t i = 0; i < count; i++) {
        start += groups[i].next;
        groups[i].next = start - groups[i].next;
    }
    for (size_t i = 0; i < samples->count; i++)
        places[i] = groups[group_of(samples->items[i].timed, groups, &count, NAMES_MAX)].next++;
    for (size_t i = 0; i < samples->count; i++) {
        while (places[i] != i) {
            size_t place = places[i];
            struct sample displaced = samples->items[place];

            samples->items[place] = samples->items[i];
            samples->items[i] = displaced;
            places[i] = places[place];
            places[place] = place;
        }
    }
    free(places);
}

static int aggregate_samples(struct samples *samples, struct grouping grouping,
                             const char *app_name, struct points *points)
{
    struct sample *items = samples->items;
    struct span *spans = calloc(samples->count + 1, sizeof(*spans));
    int result = spans ? 0 : -ENOMEM;

    *points = (struct points){ 0 };
    if (grouping.by_region && !grouping.by_rank)
        gather_by_name(samples);
    sort_mostly_sorted(items, samples->count, sizeof(*items), compare_samples, &grouping);
    for (size_t first = 0, end = 0; result == 0 && first < samples->count; first = end) {
        struct point point = { .label = make_label(items[first].timed, &grouping, app_name) };

        while (end < samples->count &&
               compare_groups(items[first].timed, items[end].timed, &grouping) == 0)
            end++;
        make_point(items + first, end - first, &grouping, samples->passes, spans, &point);
        if (!grouping.by_rank && samples->run && samples->run->missing_ranks)
            point.quality |= QUALITY_PARTIAL;
        result = point.label ? ARRAY_APPEND(points->items, points->count, point) : -ENOMEM;
        if (result)
            free(point.label);
    }
    free(spans);
    return result;
}

bool aggregation_is_possible(const struct samples *samples, enum aggregation mode)
{
    if (!aggregation_is_by_code(mode))
        return true;
    for (size_t i = 0; samples->run && i < samples->run->row_count; i++) {
        if (samples->run->rows[i]->row.kind == ROW_CODE)
            return true;
    }
    return false;
}

int aggregate(struct samples *samples, enum aggregation mode, const char *app_name,
              struct points *points)
{
    struct points global;

    if (!aggregation_is_by_code(mode))
        return aggregate_samples(samples, groupings[mode], app_name, points);
    *points = (struct points){ 0 };
    int result = aggregate_samples(samples, groupings[AGGREGATE_GLOBAL], "", &global);
    if (result == 0 && global.count)
        result = code_points_make(samples, global.items, mode == AGGREGATE_LOOP, app_name, points);
    points_free(&global);
    return result;
}

int points_compare_slowest_first(const void *left, const void *right)
{
    const struct point *a = left, *b = right;

    return COMPARE(b->runtime_s, a->runtime_s) ?: strcmp(a->label, b->label);
}

void points_free(struct points *points)
{
    for (size_t i = 0; i < points->count; i++)
        free(points->items[i].label);
    free(points->items);
    *points = (struct points){ 0 };
}
