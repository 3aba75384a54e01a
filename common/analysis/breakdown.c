#include "common/analysis/breakdown.h"

#include "common/base/array.h"
#include "common/points/spread.h"

static int compare_ranks(const struct merged_row *a, const struct merged_row *b)
{
    return COMPARE(a->timed->process->rank, b->timed->process->rank);
}

static int compare_threads(const struct merged_row *a, const struct merged_row *b)
{
    int order = compare_ranks(a, b);

    return order ? order : COMPARE(a->timed->thread, b->timed->thread);
}

static int sort_by_thread(const void *left, const void *right)
{
    return compare_threads(left, right);
}

/* Removes from `rest`, and returns, its leading merged rows that compare equal. */
static struct merged_rows take_group(struct merged_rows *rest,
                                     int (*compare)(const struct merged_row *,
                                                    const struct merged_row *))
{
    struct merged_rows group = { .items = rest->items, .passes = rest->passes };

    while (group.count < rest->count && compare(group.items, group.items + group.count) == 0)
        group.count++;
    rest->items += group.count;
    rest->count -= group.count;
    return group;
}

/* `aggregation` makes one point of any part of the merged rows. */
static int make_point(struct merged_rows part, enum aggregation aggregation, struct point *point)
{
    struct points points;
    int result = aggregate(&part, aggregation, "", &points);

    if (result == 0)
        result = points_name(&points, "");
    if (result == 0) {
        *point = points.items[--points.count];
        /* One thread's part of a parallel region is not serial code. */
        point->balance = (struct balance){ 0 };
    }
    points_free(&points);
    return result;
}

static int make_rank(struct merged_rows merged, enum aggregation aggregation,
                     struct rank_breakdown *rank, struct spread *all_threads)
{
    struct spread own_threads = { 0 };

    rank->rank = merged.items->timed->process->rank;
    for (struct merged_rows rest = merged; rest.count;) {
        struct merged_rows part = take_group(&rest, compare_threads);
        struct thread_breakdown thread = { .thread = part.items->timed->thread };

        if (make_point(part, aggregation, &thread.point) ||
            ARRAY_APPEND(rank->threads, rank->thread_count, thread)) {
            point_clear(&thread.point);
            return -ENOMEM;
        }
        spread_add(&own_threads, thread.point.runtime_s);
        spread_add(all_threads, thread.point.runtime_s);
    }
    rank->imbalance = spread_imbalance(&own_threads);
    return make_point(merged, aggregation, &rank->point);
}

static int make_ranks(struct merged_rows rest, enum aggregation aggregation,
                      struct breakdown *breakdown)
{
    struct spread ranks = { 0 }, threads = { 0 };

    while (rest.count) {
        if (ARRAY_APPEND(breakdown->ranks, breakdown->rank_count, (struct rank_breakdown){ 0 }))
            return -ENOMEM;
        struct rank_breakdown *rank = &breakdown->ranks[breakdown->rank_count - 1];
        if (make_rank(take_group(&rest, compare_ranks), aggregation, rank, &threads))
            return -ENOMEM;
        spread_add(&ranks, rank->point.runtime_s);
    }
    breakdown->rank_imbalance = spread_imbalance(&ranks);
    breakdown->thread_imbalance = spread_imbalance(&threads);
    return 0;
}

int breakdown_make(const struct merged_rows *merged, const char *region,
                   struct breakdown *breakdown)
{
    struct merged_rows chosen = { .items = calloc(merged->count + 1, sizeof(struct merged_row)),
                                  .passes = merged->passes };

    *breakdown = (struct breakdown){ 0 };
    if (!chosen.items)
        return -ENOMEM;
    for (size_t i = 0; i < merged->count; i++) {
        if (!region || strcmp(merged->items[i].timed->row.name, region) == 0)
            chosen.items[chosen.count++] = merged->items[i];
    }
    qsort(chosen.items, chosen.count, sizeof(struct merged_row), sort_by_thread);
    int result = make_ranks(chosen, region ? AGGREGATE_REGION_MERGED : AGGREGATE_GLOBAL, breakdown);
    free(chosen.items);
    return result;
}

void breakdown_clear(struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->rank_count; i++) {
        struct rank_breakdown *rank = &breakdown->ranks[i];

        for (size_t j = 0; j < rank->thread_count; j++)
            point_clear(&rank->threads[j].point);
        free(rank->threads);
        point_clear(&rank->point);
    }
    free(breakdown->ranks);
    *breakdown = (struct breakdown){ 0 };
}
