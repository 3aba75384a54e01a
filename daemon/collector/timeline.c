#include "daemon/collector/timeline.h"

#include <math.h>
#include <search.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/sort.h"
#include "common/measurement/derive.h"
#include "common/measurement/quality.h"

#define FIRST_STEP_S 0.5
/* Work that took no time by the clock still needs a place. */
#define SHORTEST_S 1e-6

/* The sums over some rows of one process. */
struct work {
    double flops;
    uint64_t first_ns, last_ns, busy_ns;
};

struct process_work {
    struct work total;
    struct work regions[TIMELINE_REGIONS_MAX];
};

/* What the curves already hold of a process. */
struct charged_process {
    uint64_t id;
    uint32_t rank;
    struct work total, *regions;
    size_t region_count;
};

static void free_curves(struct timeline_curves *curves)
{
    free(curves->total.flops);
    for (size_t i = 0; i < TIMELINE_REGIONS_MAX; i++)
        free(curves->regions[i].flops);
}

static void free_process(void *process)
{
    free(((struct charged_process *)process)->regions);
    free(process);
}

void timeline_clear(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->region_count; i++)
        free(timeline->region_names[i]);
    free_curves(&timeline->all);
    for (size_t i = 0; i < timeline->rank_count; i++) {
        free(timeline->ranks[i].host);
        free_curves(&timeline->ranks[i].curves);
    }
    free(timeline->ranks);
    tdestroy(timeline->processes, free_process);
    *timeline = (struct timeline){ 0 };
}

double timeline_step_seconds(const struct timeline *timeline)
{
    return ldexp(FIRST_STEP_S, (int)timeline->halvings);
}

struct timeline_rank *timeline_find_rank(const struct timeline *timeline, uint32_t rank)
{
    for (size_t i = 0; i < timeline->rank_count; i++) {
        if (timeline->ranks[i].rank == rank)
            return &timeline->ranks[i];
    }
    return NULL;
}

static void halve_curve(struct timeline_curve *curve)
{
    for (size_t i = 0; i < curve->count; i += 2)
        curve->flops[i / 2] = curve->flops[i] + (i + 1 < curve->count ? curve->flops[i + 1] : 0);
    curve->count = (curve->count + 1) / 2;
}

static void halve_curves(struct timeline_curves *curves)
{
    halve_curve(&curves->total);
    for (size_t i = 0; i < TIMELINE_REGIONS_MAX; i++)
        halve_curve(&curves->regions[i]);
}

static void make_room_until(struct timeline *timeline, double to_s)
{
    for (; to_s > TIMELINE_STEPS_MAX * timeline_step_seconds(timeline); timeline->halvings++) {
        halve_curves(&timeline->all);
        for (size_t i = 0; i < timeline->rank_count; i++)
            halve_curves(&timeline->ranks[i].curves);
    }
}

struct stretch {
    double from_s, to_s, flops;
};

static int spread(struct timeline_curve *curve, double step_s, struct stretch stretch)
{
    size_t end = (size_t)ceil(stretch.to_s / step_s);

    curve->from_s = curve->count ? fmin(curve->from_s, stretch.from_s) : stretch.from_s;
    curve->to_s = fmax(curve->to_s, stretch.to_s);
    while (curve->count < end) {
        if (ARRAY_APPEND(curve->flops, curve->count, 0))
            return -ENOMEM;
    }
    for (size_t i = (size_t)(stretch.from_s / step_s); i < end; i++) {
        double seconds =
            fmin(stretch.to_s, (double)(i + 1) * step_s) - fmax(stretch.from_s, (double)i * step_s);

        curve->flops[i] += stretch.flops * seconds / (stretch.to_s - stretch.from_s);
    }
    return 0;
}

static double seconds_between(uint64_t from_ns, uint64_t to_ns)
{
    return to_ns > from_ns ? (double)(to_ns - from_ns) / NS_PER_S : 0;
}

/* What all processes of a sample share. */
struct charging {
    struct timeline *timeline;
    double delay_s;
};

/* `of_rank` may be NULL. Under papi an open region has a time but no counts yet, so `charged` stays
 * as it is until they come. */
static int charge(const struct charging *charging, struct work *charged, const struct work *now,
                  struct timeline_curve *of_all, struct timeline_curve *of_rank)
{
    struct timeline *timeline = charging->timeline;
    struct stretch stretch = { .flops = now->flops - charged->flops };

    if (!(stretch.flops > 0))
        return 0;
    double to_s = seconds_between(timeline->start_ns, now->last_ns);
    if (charged->flops > 0)
        stretch.from_s =
            fmax(seconds_between(timeline->start_ns, charged->last_ns),
                 to_s - seconds_between(charged->busy_ns, now->busy_ns) - charging->delay_s);
    else
        stretch.from_s = seconds_between(timeline->start_ns, now->first_ns);
    stretch.to_s = fmax(to_s, stretch.from_s + SHORTEST_S);
    *charged = *now;
    make_room_until(timeline, stretch.to_s);
    int result = spread(of_all, timeline_step_seconds(timeline), stretch);
    if (result == 0 && of_rank)
        result = spread(of_rank, timeline_step_seconds(timeline), stretch);
    return result;
}

static void add_row(struct work *work, const struct kept_row *row, double flops)
{
    work->flops += flops;
    work->first_ns = work->first_ns ? MIN(work->first_ns, row->first_ns) : row->first_ns;
    work->last_ns = MAX(work->last_ns, row->last_ns);
    work->busy_ns += row->totals.time_ns;
}

/* 0 unless they are known as one number. */
static double flops_of(const struct merged_row *row, uint32_t passes)
{
    const struct event_set *events = row->counted->process->info.events;

    if (events->count == 0)
        return 0;
    struct derived derived = derive(events, row->counts, passes);
    return derived.flops_margin > 0 || (derived.quality & QUALITY_FLOPS_MISSING) ? 0
                                                                                 : derived.flops;
}

/* The index of its curves, or -ENOSPC or -ENOMEM. */
static int find_or_add_region(struct timeline *timeline, const char *name)
{
    for (size_t i = 0; i < timeline->region_count; i++) {
        if (strcmp(timeline->region_names[i], name) == 0)
            return (int)i;
    }
    if (timeline->region_count == TIMELINE_REGIONS_MAX)
        return -ENOSPC;
    timeline->region_names[timeline->region_count] = strdup(name);
    if (!timeline->region_names[timeline->region_count])
        return -ENOMEM;
    return (int)timeline->region_count++;
}

static int sum_rows(struct timeline *timeline, const struct merged_rows *rows,
                    struct process_work *work)
{
    for (const struct merged_row *item = rows->items; item < rows->items + rows->count; item++) {
        const struct kept_row *row = &item->timed->row;
        double flops = flops_of(item, rows->passes);

        if (!(flops > 0))
            continue;
        if (row->outermost)
            add_row(&work->total, row, flops);
        int region = find_or_add_region(timeline, row->name);
        if (region == -ENOMEM)
            return region;
        if (region >= 0)
            add_row(&work->regions[region], row, flops);
    }
    return 0;
}

/* An entry starts with its id, so a bare id finds it. */
static int compare_ids(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* With room for all of the timeline's regions. NULL when out of memory. */
static struct charged_process *find_or_add_process(struct timeline *timeline,
                                                   const struct run_process *process)
{
    struct charged_process **found = tfind(&process->info.id, &timeline->processes, compare_ids);
    struct charged_process *charged = found ? *found : malloc(sizeof(*charged));

    if (!charged)
        return NULL;
    if (!found) {
        *charged = (struct charged_process){ .id = process->info.id, .rank = process->rank };
        if (!tsearch(charged, &timeline->processes, compare_ids)) {
            free(charged);
            return NULL;
        }
        timeline->process_count++;
    }
    while (charged->region_count < timeline->region_count) {
        if (ARRAY_APPEND(charged->regions, charged->region_count, (struct work){ 0 }))
            return NULL;
    }
    return charged;
}

/* Gives the process's rank curves of its own, if it is one of those that get them. */
static int add_rank(struct timeline *timeline, const struct run_process *process)
{
    uint32_t distance = (timeline->job_ranks - 1) / TIMELINE_RANKS_MAX + 1;

    if (process->rank % distance != 0 || timeline->rank_count == TIMELINE_RANKS_MAX ||
        timeline_find_rank(timeline, process->rank))
        return 0;
    struct timeline_rank rank = { .rank = process->rank, .host = strdup(process->info.host) };
    if (rank.host && ARRAY_APPEND(timeline->ranks, timeline->rank_count, rank) == 0)
        return 0;
    free(rank.host);
    return -ENOMEM;
}

/* The rows are those of one process. */
static int charge_process(const struct charging *charging, const struct merged_rows *rows)
{
    struct timeline *timeline = charging->timeline;
    const struct run_process *process = rows->items->timed->process;
    struct process_work now = { 0 };
    int result = sum_rows(timeline, rows, &now);

    if (result || !(now.total.flops > 0))
        return result;
    struct charged_process *charged = find_or_add_process(timeline, process);
    if (!charged || add_rank(timeline, process))
        return -ENOMEM;
    struct timeline_rank *rank = timeline_find_rank(timeline, process->rank);
    result = charge(charging, &charged->total, &now.total, &timeline->all.total,
                    rank ? &rank->curves.total : NULL);
    for (size_t i = 0; result == 0 && i < timeline->region_count; i++)
        result = charge(charging, &charged->regions[i], &now.regions[i], &timeline->all.regions[i],
                        rank ? &rank->curves.regions[i] : NULL);
    return result;
}

static int compare_by_process(const void *left, const void *right, void *unused)
{
    const struct run_process *a = ((const struct merged_row *)left)->timed->process;
    const struct run_process *b = ((const struct merged_row *)right)->timed->process;
    int order = COMPARE(a->rank, b->rank);

    (void)unused;
    if (order == 0)
        order = COMPARE(a->info.start_ns, b->info.start_ns);
    return order ? order : COMPARE(a->info.id, b->info.id);
}

/* The rows from `first` on that belong to its process. */
static struct merged_rows rows_of_process(const struct merged_rows *merged, size_t first)
{
    struct merged_rows rows = { .items = merged->items + first, .passes = merged->passes };

    while (first + rows.count < merged->count &&
           rows.items[rows.count].timed->process == rows.items->timed->process)
        rows.count++;
    return rows;
}

/* Whether the curves hold work that no longer counts, or that is now another rank's: the first
 * region ends the counting of whole programs, and a process can turn out to be a launcher. */
static bool is_outdated(const struct timeline *timeline, const struct merged_rows *merged)
{
    size_t still_there = 0;

    for (size_t first = 0; first < merged->count; first += rows_of_process(merged, first).count) {
        const struct run_process *process = merged->items[first].timed->process;
        struct charged_process **found =
            tfind(&process->info.id, &timeline->processes, compare_ids);

        still_there += found && (*found)->rank == process->rank;
    }
    return still_there < timeline->process_count || timeline->row_kind != run_row_kind(merged->run);
}

static void begin(struct timeline *timeline, const struct merged_rows *merged)
{
    timeline_clear(timeline);
    timeline->row_kind = run_row_kind(merged->run);
    timeline->start_ns = UINT64_MAX;
    for (size_t i = 0; i < merged->count; i++)
        timeline->start_ns = MIN(timeline->start_ns, merged->items[i].timed->row.first_ns);
}

int timeline_sample(struct timeline *timeline, struct merged_rows *merged, double delay_s)
{
    const struct charging charging = { timeline, delay_s };
    int result = 0;

    if (merged->count == 0)
        return 0;
    sort_mostly_sorted(merged->items, merged->count, sizeof(*merged->items), compare_by_process,
                       NULL);
    if (timeline->process_count == 0 || is_outdated(timeline, merged))
        begin(timeline, merged);
    const struct run_process *last = merged->items[merged->count - 1].timed->process;
    timeline->job_ranks = MAX(last->rank + 1, MAX(last->info.world_size, 1));
    for (size_t first = 0; result == 0 && first < merged->count;) {
        const struct merged_rows rows = rows_of_process(merged, first);

        result = charge_process(&charging, &rows);
        first += rows.count;
    }
    return result;
}
