#include "common/model/passes.h"

#include <sys/param.h>

#include "common/base/array.h"

static int compare_identities(const struct run_row *a, const struct run_row *b)
{
    return COMPARE(a->process->rank, b->process->rank)
               ?: COMPARE(a->thread, b->thread)
               ?: strcmp(a->row.name, b->row.name) ?: COMPARE(a->row.outermost, b->row.outermost);
}

static int compare_for_pairing(const void *left, const void *right)
{
    const struct run_row *a = *(struct run_row *const *)left, *b = *(struct run_row *const *)right;

    return COMPARE(a->process->info.pass, b->process->info.pass)
               ?: compare_identities(a, b) ?: COMPARE(a->row.first_ns, b->row.first_ns);
}

static const struct run_row *find_unmatched(struct run_row **counted, size_t counted_count,
                                            struct run_row **timed, size_t timed_count)
{
    size_t pairs = MIN(counted_count, timed_count);

    for (size_t i = 0; i < pairs; i++) {
        int order = compare_identities(counted[i], timed[i]);

        if (order > 0)
            return timed[i];
        if (order < 0 || counted[i]->row.calls != timed[i]->row.calls)
            return counted[i];
    }
    return counted_count > pairs ? counted[pairs] : timed_count > pairs ? timed[pairs] : NULL;
}

int samples_from_run(const struct run *run, bool with_timed_pass, struct samples *samples)
{
    struct run_row **rows = calloc(run->row_count + 1, sizeof(void *));
    size_t count = 0;

    *samples = (struct samples){ .items = calloc(run->row_count + 1, sizeof(struct sample)) };
    if (!rows || !samples->items) {
        free(rows);
        return -ENOMEM;
    }
    for (size_t i = 0; i < run->row_count; i++) {
        rows[i] = run->rows[i];
        count += rows[i]->process->info.pass == PASS_COUNTED;
    }
    qsort(rows, run->row_count, sizeof(void *), compare_for_pairing);
    if (with_timed_pass)
        samples->unmatched = find_unmatched(rows, count, rows + count, run->row_count - count);
    size_t twin_distance = with_timed_pass && !samples->unmatched ? count : 0;
    for (size_t i = 0; i < count; i++)
        samples->items[i] = (struct sample){ rows[i], rows[i + twin_distance] };
    samples->count = count;
    free(rows);
    return 0;
}
