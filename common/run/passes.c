#include "common/run/passes.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/measurement/derive.h"

static int compare_identities(const struct run_row *a, const struct run_row *b)
{
    int order = COMPARE(a->process->rank, b->process->rank);

    if (order == 0)
        order = COMPARE(a->thread, b->thread);
    if (order == 0)
        order = strcmp(a->row.name, b->row.name);
    if (order == 0)
        order = COMPARE(a->row.outermost, b->row.outermost);
    return order;
}

static int compare_for_pairing(const void *left, const void *right)
{
    const struct run_row *a = *(struct run_row *const *)left, *b = *(struct run_row *const *)right;

    if (a->process->info.pass != b->process->info.pass)
        return COMPARE(a->process->info.pass, b->process->info.pass);
    if (row_only_helped(&a->row) != row_only_helped(&b->row))
        return COMPARE(row_only_helped(&a->row), row_only_helped(&b->row));
    int order = compare_identities(a, b);
    if (order)
        return order;
    /* A name has a row for each path, and the passes may first reach those in different orders. */
    if (a->row.calls != b->row.calls)
        return COMPARE(a->row.calls, b->row.calls);
    return COMPARE(a->row.first_ns, b->row.first_ns);
}

/* The rows of one pass, sorted for pairing. */
struct pass_rows {
    struct run_row **rows;
    size_t count;
    size_t helper_count; /* of those that follow; chance decides which of a pool's threads help */
};

static bool is_native(const struct run_row *row)
{
    return row->process->info.events->count == 0;
}

static const struct run_row *find_unmatched(struct pass_rows first, struct pass_rows later)
{
    size_t pairs = MIN(first.count, later.count);

    for (size_t i = 0; i < pairs; i++) {
        const struct run_row *a = first.rows[i], *b = later.rows[i];
        int order = compare_identities(a, b);

        if (order > 0)
            return b;
        if (order < 0 || a->row.calls != b->row.calls ||
            !(is_native(b) || event_sets_equal(a->process->info.events, b->process->info.events)))
            return a;
    }
    if (first.count > pairs)
        return first.rows[pairs];
    return later.count > pairs ? later.rows[pairs] : NULL;
}

/* `sums` is NULL if there is one pass, whose row has the counts. */
static void add_pass(struct merged_row *merged_row, const struct run_row *twin, uint64_t *sums)
{
    const struct kept_totals *totals = &twin->row.totals;
    double time_ns = (double)MAX(totals->time_ns, 1);

    merged_row->incomplete |= twin->row.incomplete;
    if (is_native(twin)) {
        merged_row->timed = twin;
        return;
    }
    for (size_t i = 0; sums && i < twin->process->info.events->count; i++)
        sums[i] += totals->events[i];
    merged_row->uncounted_share =
        MAX(merged_row->uncounted_share, MIN((double)totals->uncounted_ns / time_ns, 1));
    merged_row->scaled_share = MAX(merged_row->scaled_share, (double)totals->scaled_ns / time_ns);
}

/* What follows the items in their allocation, for each of them, if there are several passes. */
struct merged_extras {
    uint64_t sums[EVENT_MAX];
    struct run_row without_time;
};

static struct merged_extras *extras_of(const struct merged_rows *merged, size_t index)
{
    return (struct merged_extras *)(merged->items + merged->run->row_count) + index;
}

/* The nearest row to `near` that is of the same rank and region as `row`; or the count. */
static size_t find_stand_in(const struct merged_rows *merged, const struct run_row *row,
                            size_t near)
{
    for (size_t step = 0; step < 2 * merged->count + 2; step++) {
        size_t index = step % 2 ? near - step / 2 - 1 : near + step / 2;
        const struct run_row *other = index < merged->count ? merged->items[index].counted : NULL;

        if (other && other->process->rank == row->process->rank &&
            other->row.outermost == row->row.outermost &&
            strcmp(other->row.name, row->row.name) == 0)
            return index;
    }
    return merged->count;
}

/* A helper without a twin in a native pass has no time. The thread that it helped has one. */
static void leave_without_time(struct merged_rows *merged, size_t index)
{
    struct run_row *copy = &extras_of(merged, index)->without_time;

    *copy = *merged->items[index].counted;
    copy->row.totals = (struct kept_totals){ .events = copy->row.totals.events };
    merged->items[index].timed = copy;
}

static void add_helpers(struct merged_rows *merged, size_t first_helper, struct pass_rows later)
{
    struct run_row **twin = later.rows + later.count, **end = twin + later.helper_count;
    bool is_native_pass = later.count > 0 && is_native(later.rows[0]);

    for (size_t index = first_helper; index < merged->count || twin < end;) {
        int order = index == merged->count ? 1 : -1;

        if (index < merged->count && twin < end)
            order = compare_identities(merged->items[index].counted, *twin);
        size_t target = order > 0 ? find_stand_in(merged, *twin, index) : index;
        if (order < 0 && is_native_pass)
            leave_without_time(merged, index);
        else if (order == 0 || (order > 0 && !is_native_pass && target < merged->count))
            add_pass(&merged->items[target], *twin, extras_of(merged, target)->sums);
        index += order <= 0;
        twin += order >= 0;
    }
}

static void split_by_pass(const struct run *run, uint32_t passes, struct run_row **rows,
                          struct pass_rows by_pass[PASS_MAX])
{
    size_t count = 0;

    for (size_t i = 0; i < run->row_count; i++) {
        struct run_row *row = run->rows[i];

        if (row->row.kind == ROW_CODE || row->process->is_launcher)
            continue;
        rows[count++] = row;
        if (row_only_helped(&row->row))
            by_pass[row->process->info.pass].helper_count++;
        else
            by_pass[row->process->info.pass].count++;
    }
    /* Labelling has put the passes in order. */
    if (passes > 1)
        qsort(rows, count, sizeof(void *), compare_for_pairing);
    for (size_t pass = 0; pass < PASS_MAX; pass++) {
        by_pass[pass].rows = rows;
        rows += by_pass[pass].count + by_pass[pass].helper_count;
    }
}

int merged_rows_from_run(const struct run *run, uint32_t passes, struct merged_rows *merged)
{
    struct run_row **rows = calloc(run->row_count + 1, sizeof(void *));
    struct pass_rows by_pass[PASS_MAX] = { 0 };
    size_t extras_size = passes > 1 ? sizeof(struct merged_extras) : 0;

    *merged = (struct merged_rows){
        .items = calloc(run->row_count + 1, sizeof(struct merged_row) + extras_size), .run = run
    };
    if (!rows || !merged->items) {
        free(rows);
        return -ENOMEM;
    }
    split_by_pass(run, passes, rows, by_pass);
    for (uint32_t pass = 1; pass < passes && !merged->unmatched; pass++)
        merged->unmatched = find_unmatched(by_pass[0], by_pass[pass]);
    merged->passes = merged->unmatched ? 1 : passes;
    merged->count = by_pass[0].count + by_pass[0].helper_count;
    for (size_t i = 0; i < merged->count; i++) {
        uint64_t *sums = extras_size ? extras_of(merged, i)->sums : NULL;

        merged->items[i] = (struct merged_row){
            .counted = rows[i], .timed = rows[i], .counts = sums ? sums : rows[i]->row.totals.events
        };
        for (uint32_t pass = 0; pass < (i < by_pass[0].count ? merged->passes : 1); pass++)
            add_pass(&merged->items[i], by_pass[pass].rows[i], sums);
    }
    for (uint32_t pass = 1; pass < merged->passes; pass++)
        add_helpers(merged, by_pass[0].count, by_pass[pass]);
    free(rows);
    return 0;
}

uint32_t merged_rows_timed_pass(const struct merged_rows *merged)
{
    for (size_t i = 0; i < merged->count; i++) {
        if (!row_only_helped(&merged->items[i].timed->row))
            return merged->items[i].timed->process->info.pass;
    }
    return 0;
}
