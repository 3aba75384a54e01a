#include "common/view/balance.h"

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/model/derive.h"
#include "common/model/spread.h"

/* What one row adds to one mark. */
struct part {
    size_t mark;
    uint32_t rank, thread;
    double flops, seconds;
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
    struct part part = { mark, row->process->rank, row->thread, flops, seconds };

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
                     derive(&sample->counted->process->info.events, sample->counts, samples->passes)
                         .flops,
                     row->kind == ROW_REGION ? (double)row->totals.time_ns / NS_PER_S : NAN))
            return -ENOMEM;
    }
    return 0;
}

static bool is_in(const struct code_place *row, const struct code_place *mark, bool by_loop)
{
    return row->function && mark->function && strcmp(row->function, mark->function) == 0 &&
           strcmp(row->module, mark->module) == 0 && strcmp(row->source, mark->source) == 0 &&
           (!by_loop || strcmp(row->loop, mark->loop) == 0);
}

/* The time of code is sampled, which is too coarse to tell threads apart. */
static int gather_code(const struct run *run, bool by_loop, const struct marks *marks,
                       struct parts *parts)
{
    for (size_t i = 0; i < run->row_count; i++) {
        const struct run_row *row = run->rows[i];
        const struct process_info *process = &row->process->info;

        for (size_t mark = 0; process->pass == 0 && mark < marks->count; mark++) {
            if (is_in(&row->place, &marks->items[mark].place, by_loop) &&
                add_part(parts, mark, row,
                         derive(&process->events, row->row.totals.events, 1).flops, NAN))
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

/* Takes one mark's parts from `*next` on. */
static struct balance weigh(const struct part **next, const struct part *end,
                            const struct marks *marks)
{
    const struct part *first = *next;
    const struct mark *mark = &marks->items[first->mark];
    struct spread work = { 0 }, time = { 0 };

    while (*next < end && (*next)->mark == first->mark) {
        struct part thread = *(*next)++;

        for (; *next < end && compare_parts(*next, &thread) == 0; ++*next) {
            thread.flops += (*next)->flops;
            thread.seconds += (*next)->seconds;
        }
        spread_add(&work, thread.flops);
        spread_add(&time, thread.seconds);
    }
    /* Threads that came after each other, or slept, are no more cores to share the work. */
    work.count = time.count =
        fmin(work.count, mark->place.function ? marks->busy_threads : mark->busy_threads);
    bool is_shared = work.count > 1;
    return (struct balance){
        .threads = work.count,
        .run_threads = marks->busy_threads,
        .work_imbalance = is_shared && !isnan(mark->flops) ? spread_imbalance(&work) : NAN,
        .time_imbalance = is_shared ? spread_imbalance(&time) : NAN,
    };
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
    if (result == 0 && parts.count) {
        qsort(parts.items, parts.count, sizeof(*parts.items), compare_parts);
        for (const struct part *next = parts.items, *end = next + parts.count; next < end;) {
            size_t mark = next->mark;

            balances[mark] = weigh(&next, end, marks);
        }
    }
    free(parts.items);
    return result;
}
