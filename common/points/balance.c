#include "common/points/balance.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/sort.h"
#include "common/points/elapsed.h"
#include "common/points/spread.h"

/* A thread with less of the busiest one's FLOPs is a helper, and was never meant to share them. */
#define WORKER_SHARE_MIN 0.001

/* Nor were visitors, as of a nested team: threads that take part for less than the first share of
 * the longest one's time, if together they do less than the second of the FLOPs. */
#define VISIT_TIME_SHARE 0.02
#define VISITORS_WORK_SHARE 0.05

struct thread_share {
    uint32_t rank, thread;
    bool began; /* a region, itself */
    double flops;
    uint64_t time_ns, first_ns, last_ns;
};

static int compare_threads(const void *left, const void *right, void *unused)
{
    const struct thread_share *a = left, *b = right;

    (void)unused;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return COMPARE(a->thread, b->thread);
}

/* Adds the share to the last of the first `count` if that is its thread's, and returns whether. */
static bool merges_with_last(struct thread_share *shares, size_t count,
                             const struct thread_share *share)
{
    if (count == 0 || compare_threads(&shares[count - 1], share, NULL) != 0)
        return false;
    struct thread_share *last = &shares[count - 1];
    last->began |= share->began;
    last->flops += share->flops;
    last->time_ns += share->time_ns;
    last->first_ns = MIN(last->first_ns, share->first_ns);
    last->last_ns = MAX(last->last_ns, share->last_ns);
    return true;
}

int thread_shares_add(struct thread_shares *shares, const struct run_row *row, double flops)
{
    const struct thread_share share = {
        .rank = row->process->rank,
        .thread = row->thread,
        .began = !row_only_helped(&row->row),
        .flops = flops,
        .time_ns = row->row.totals.time_ns,
        .first_ns = row->row.first_ns,
        .last_ns = row->row.last_ns,
    };

    shares->are_regions = row->row.kind == ROW_REGION;
    if (merges_with_last(shares->items, shares->count, &share))
        return 0;
    return ARRAY_APPEND(shares->items, shares->count, share);
}

static void leave_one_for_each_thread(struct thread_shares *shares)
{
    size_t kept = 0;

    sort_mostly_sorted(shares->items, shares->count, sizeof(*shares->items), compare_threads, NULL);
    for (size_t i = 0; i < shares->count; i++) {
        if (!merges_with_last(shares->items, kept, &shares->items[i]))
            shares->items[kept++] = shares->items[i];
    }
    shares->count = kept;
}

static double extent_ns(const struct thread_share *share)
{
    return (double)(share->last_ns - MIN(share->first_ns, share->last_ns));
}

/* The least extent of a thread that is no visitor. Beside a single thread, none is. */
static double least_stay_ns(const struct thread_shares *shares, double all_flops)
{
    double least_ns = 0, visitors_flops = 0;
    size_t staying = 0;

    for (size_t i = 0; i < shares->count; i++)
        least_ns = fmax(least_ns, VISIT_TIME_SHARE * extent_ns(&shares->items[i]));
    for (size_t i = 0; i < shares->count; i++) {
        if (extent_ns(&shares->items[i]) < least_ns)
            visitors_flops += shares->items[i].flops;
        else
            staying++;
    }
    return staying > 1 && visitors_flops < VISITORS_WORK_SHARE * all_flops ? least_ns : 0;
}

/* The most threads that shared the FLOPs at one time, or -ENOMEM. A point's own busy threads will
 * not do outside regions: they leave out one that sleeps for lack of work, which is what imbalance
 * is. */
static long count_workers(const struct thread_shares *shares, const struct spread *work)
{
    double least_ns = least_stay_ns(shares, work->sum);
    struct span *spans = calloc(shares->count + 1, sizeof(*spans));
    size_t count = 0;

    if (!spans)
        return -ENOMEM;
    for (size_t i = 0; i < shares->count; i++) {
        const struct thread_share *share = &shares->items[i];

        if (share->flops > WORKER_SHARE_MIN * work->largest && extent_ns(share) >= least_ns)
            spans[count++] =
                (struct span){ .first_ns = share->first_ns, .last_ns = share->last_ns, .cores = 1 };
    }
    long workers = count ? spans_occupancy(spans, count).busy_cores : 0;
    free(spans);
    return workers;
}

/* A thread that only hands the work out was never meant to share it. Returns whether any thread
 * worked for another. */
static bool leave_out_idle_callers(struct thread_shares *shares)
{
    bool has_helpers = false;
    double most_flops = 0;
    size_t kept = 0;

    for (size_t i = 0; i < shares->count; i++) {
        has_helpers |= !shares->items[i].began;
        most_flops = fmax(most_flops, shares->items[i].flops);
    }
    for (size_t i = 0; i < shares->count; i++) {
        const struct thread_share *share = &shares->items[i];

        if (!has_helpers || !share->began || share->flops >= WORKER_SHARE_MIN * most_flops)
            shares->items[kept++] = *share;
    }
    shares->count = kept;
    return has_helpers;
}

int thread_shares_weigh(struct thread_shares *shares, double busy_threads, bool has_flops,
                        struct balance *balance)
{
    struct spread work = { 0 }, time = { 0 };

    leave_one_for_each_thread(shares);
    bool has_helpers = leave_out_idle_callers(shares);
    for (size_t i = 0; i < shares->count; i++) {
        spread_add(&work, shares->items[i].flops);
        spread_add(&time, (double)shares->items[i].time_ns);
    }
    /* Threads that came after each other are no more cores to share the work. */
    long workers =
        shares->are_regions ? (long)fmin(work.count, busy_threads) : count_workers(shares, &work);
    if (workers < 0)
        return (int)workers;
    work.count = time.count = (double)workers;
    *balance = (struct balance){ (uint32_t)workers, NAN, NAN };
    if (workers > 1 && has_flops)
        balance->work_imbalance = spread_imbalance(&work);
    /* A whole thread's time is its life, busy or not, and sampled times are too coarse. The time
     * of one that hands work out includes its wait for the others. */
    if (workers > 1 && shares->are_regions && !has_helpers)
        balance->time_imbalance = spread_imbalance(&time);
    return 0;
}
