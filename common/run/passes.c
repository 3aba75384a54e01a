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

int merged_rows_from_run(const struct run *run, uint32_t passes, struct merged_rows *merged)
{
    struct run_row **rows = calloc(run->row_count + 1, sizeof(void *));
    struct pass_rows by_pass[PASS_MAX] = { 0 };
    size_t count = 0;

    /* The sums of several passes follow the items. */
    size_t sums_size = passes > 1 ? sizeof(uint64_t[EVENT_MAX]) : 0;
    *merged = (struct merged_rows){
        .items = calloc(run->row_count + 1, sizeof(struct merged_row) + sums_size), .run = run
    };
    if (!rows || !merged->items) {
        free(rows);
        return -ENOMEM;
    }
    for (size_t i = 0; i < run->row_count; i++) {
        struct run_row *row = run->rows[i];

        if (row->row.kind == ROW_CODE || row->process->is_launcher)
            continue;
        rows[count++] = row;
        by_pass[row->process->info.pass].count++;
    }
    /* Labelling has put the passes in order. */
    if (passes > 1)
        qsort(rows, count, sizeof(void *), compare_for_pairing);
    by_pass[0].rows = rows;
    for (size_t pass = 1; pass < PASS_MAX; pass++)
        by_pass[pass].rows = by_pass[pass - 1].rows + by_pass[pass - 1].count;
    for (uint32_t pass = 1; pass < passes && !merged->unmatched; pass++)
        merged->unmatched = find_unmatched(by_pass[0], by_pass[pass]);
    merged->passes = merged->unmatched ? 1 : passes;
    merged->count = by_pass[0].count;
    for (size_t i = 0; i < merged->count; i++) {
        uint64_t *sums =
            sums_size ? (uint64_t *)(merged->items + run->row_count) + i * EVENT_MAX : NULL;

        merged->items[i] = (struct merged_row){
            .counted = rows[i], .timed = rows[i], .counts = sums ? sums : rows[i]->row.totals.events
        };
        for (uint32_t pass = 0; pass < merged->passes; pass++)
            add_pass(&merged->items[i], by_pass[pass].rows[i], sums);
    }
    free(rows);
    return 0;
}
