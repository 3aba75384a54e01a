#include "common/run/folding.h"

#include <search.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"

static bool is_on_same_thread(const struct run_row *a, const struct run_row *b)
{
    return a->process == b->process && a->row.thread.serial == b->row.thread.serial;
}

static int compare_parents_and_places(const void *left, const void *right)
{
    const struct run_row *a = left, *b = right;

    return a->place != b->place ? COMPARE((uintptr_t)a->place, (uintptr_t)b->place)
                                : COMPARE(a->row.parent, b->row.parent);
}

static void keep_row(void *row)
{
    (void)row;
}

/* The row that `row` is to be added to. The first of each parent and file becomes that, and gets
 * NULL, as does one for which there is no memory. */
static struct run_row *find_sum(struct run *run, void **sums, struct run_row *row)
{
    struct site site;

    if (site_parse(row->row.name, &site))
        run_place_row(run, row,
                      &(struct code_place){ .module = (char *)text_base_name(site.path) });
    struct run_row **found = tsearch(row, sums, compare_parents_and_places);
    if (!found)
        return NULL;
    if (*found != row)
        return *found;
    row->row.name = row->place ? row->place->module : "";
    row->row.evidence = NULL;
    return NULL;
}

static void add_to_sum(struct run_row *kept_sum, const struct run_row *kept_row)
{
    size_t event_count = kept_sum->process->info.events->count;
    struct row sum = kept_row_expand(&kept_sum->row, event_count);
    const struct row row = kept_row_expand(&kept_row->row, event_count);

    reading_add_interval(&sum.totals, &(struct reading){ 0 }, &row.totals);
    sum.calls += row.calls;
    sum.instructions += row.instructions;
    sum.first_ns = MIN(sum.first_ns, row.first_ns);
    sum.last_ns = MAX(sum.last_ns, row.last_ns);
    sum.incomplete |= row.incomplete;
    kept_sum->row = kept_row_from(&sum, kept_sum->row.totals.events, event_count);
}

void run_fold_unplaced_code(struct run *run)
{
    void *sums = NULL; /* a tsearch tree of the present thread's */
    size_t kept = 0;

    if (!run->has_other_rows)
        return;
    for (size_t i = 0; i < run->row_count; i++) {
        struct run_row *row = run->rows[i];

        if (kept && !is_on_same_thread(run->rows[kept - 1], row)) {
            tdestroy(sums, keep_row);
            sums = NULL;
        }
        struct run_row *sum =
            row->row.kind == ROW_CODE && !row->place ? find_sum(run, &sums, row) : NULL;
        if (sum)
            add_to_sum(sum, row);
        else
            run->rows[kept++] = row;
    }
    tdestroy(sums, keep_row);
    run->row_count = kept;
}
