#include "common/analysis/balance.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/measurement/derive.h"
#include "common/points/elapsed.h"
#include "common/points/spread.h"

/* A thread with less of the busiest one's FLOPs is a helper, and was never meant to share them. */
#define WORKER_SHARE_MIN 0.001

/* What one row adds to one mark. */
struct part {
    size_t mark;
    uint32_t rank, thread;
    double flops, seconds;
    uint64_t first_ns, last_ns;
    bool is_region;
};

struct parts {
    struct part *items;
    size_t count;
};

struct wanted_region {
    const char *name, *app_name;
};

static int compare_to_region(const void *key, const void *mark)
{
    const struct wanted_region *wanted = key;

    return strcmp(wanted->name, mark_name(mark, wanted->app_name));
}

static int add_part(struct parts *parts, size_t mark, const struct run_row *row, double flops,
                    double seconds)
{
    struct part part = {
        mark,    row->process->rank, row->thread,      flops,
        seconds, row->row.first_ns,  row->row.last_ns, row->row.kind == ROW_REGION
    };

    return ARRAY_APPEND(parts->items, parts->count, part);
}

/* Regions' marks are sorted by name. */
static int gather_samples(const struct samples *samples, bool by_region, const char *app_name,
                          const struct marks *marks, struct parts *parts)
{
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *sample = &samples->items[i];
        const struct row *row = &sample->timed->row;
        const struct mark *mark = row->outermost ? marks->items : NULL;

        if (by_region)
            mark = bsearch(&(struct wanted_region){ row->name, app_name }, marks->items,
                           marks->count, sizeof(*mark), compare_to_region);
        /* A whole thread's time is its life, busy or not. */
        if (mark &&
            add_part(parts, (size_t)(mark - marks->items), sample->timed,
                     derive(sample->counted->process->info.events, sample->counts, samples->passes)
                         .flops,
                     row->kind == ROW_REGION ? (double)row->totals.time_ns / NS_PER_S : NAN))
            return -ENOMEM;
    }
    return 0;
}

static bool is_in(const struct code_place *row, const struct code_place *mark, bool by_loop)
{
    return row && mark->function && strcmp(row->function, mark->function) == 0 &&
           strcmp(row->module, mark->module) == 0 && strcmp(row->source, mark->source) == 0 &&
           (!by_loop || strcmp(row->loop, mark->loop) == 0);
}

/* The time of code is sampled, which is too coarse to tell threads apart. */
static int gather_code(const struct run *run, bool by_loop, const struct marks *marks,
                       struct parts *parts)
{
    for (size_t i = 0; i < run->row_count; i++) {
        const struct run_row *row = run->rows[i];
        const struct kept_info *process = &row->process->info;

        for (size_t mark = 0; process->pass == 0 && mark < marks->count; mark++) {
            if (is_in(row->place, &marks->items[mark].place, by_loop) &&
                add_part(parts, mark, row, derive(process->events, row->row.totals.events, 1).flops,
                         NAN))
                return -ENOMEM;
        }
    }
    return 0;
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left, *b = right;

    return COMPARE(a->mark, b->mark) ?: COMPARE(a->rank, b->rank) ?: COMPARE(a->thread, b->thread);
}

/* Leaves one part for each mark and thread. */
static void merge_threads(struct parts *parts)
{
    size_t count = 0;

    qsort(parts->items, parts->count, sizeof(*parts->items), compare_parts);
    for (const struct part *part = parts->items; part < parts->items + parts->count; part++) {
        struct part *last = count ? &parts->items[count - 1] : NULL;

        if (!last || compare_parts(last, part) != 0) {
            parts->items[count++] = *part;
            continue;
        }
        last->flops += part->flops;
        last->seconds += part->seconds;
        last->first_ns = MIN(last->first_ns, part->first_ns);
        last->last_ns = MAX(last->last_ns, part->last_ns);
    }
    parts->count = count;
}

/* The most threads that shared the FLOPs at one time. A point's own busy threads will not do
 * outside regions: they leave out one that sleeps for lack of work, which is what imbalance is. */
static double count_workers(struct parts threads, double most_flops, struct span *spans)
{
    size_t count = 0;

    for (const struct part *part = threads.items; part < threads.items + threads.count; part++) {
        if (part->flops > WORKER_SHARE_MIN * most_flops)
            spans[count++] =
                (struct span){ .first_ns = part->first_ns, .last_ns = part->last_ns, .cores = 1 };
    }
    return count ? spans_occupancy(spans, count).busy_cores : 0;
}

/* `threads` has one mark's parts, and `spans` room for as many. */
static struct balance weigh(struct parts threads, const struct marks *marks, struct span *spans)
{
    const struct mark *mark = &marks->items[threads.items->mark];
    struct spread work = { 0 }, time = { 0 };

    for (size_t i = 0; i < threads.count; i++) {
        spread_add(&work, threads.items[i].flops);
        spread_add(&time, threads.items[i].seconds);
    }
    /* Threads that came after each other are no more cores to share the work. */
    work.count = time.count = threads.items->is_region
                                  ? fmin(work.count, mark->busy_threads)
                                  : count_workers(threads, work.largest, spans);
    bool is_shared = work.count > 1;
    return (struct balance){
        .threads = work.count,
        /* One row can stand for a whole command, and so for many threads. */
        .run_threads = mark->busy_threads > 1 ? 0 : marks->busy_threads,
        .work_imbalance = is_shared && !isnan(mark->flops) ? spread_imbalance(&work) : NAN,
        .time_imbalance = is_shared ? spread_imbalance(&time) : NAN,
    };
}

static int weigh_all(struct parts *parts, const struct marks *marks, struct balance *balances)
{
    struct span *spans = calloc(parts->count, sizeof(*spans));

    if (!spans)
        return -ENOMEM;
    merge_threads(parts);
    for (size_t first = 0, end = 0; first < parts->count; first = end) {
        size_t mark = parts->items[first].mark;

        while (end < parts->count && parts->items[end].mark == mark)
            end++;
        balances[mark] = weigh((struct parts){ parts->items + first, end - first }, marks, spans);
    }
    free(spans);
    return 0;
}

int balances_measure(const struct samples *samples, enum aggregation mode, const char *app_name,
                     const struct marks *marks, struct balance *balances)
{
    struct parts parts = { 0 };
    int result = 0;

    if (marks->count && aggregation_is_by_code(mode))
        result = gather_code(samples->run, mode == AGGREGATE_LOOP, marks, &parts);
    else if (marks->count && (mode == AGGREGATE_GLOBAL || mode == AGGREGATE_REGION_MERGED))
        result = gather_samples(samples, mode != AGGREGATE_GLOBAL, app_name, marks, &parts);
    if (result == 0 && parts.count)
        result = weigh_all(&parts, marks, balances);
    free(parts.items);
    return result;
}
