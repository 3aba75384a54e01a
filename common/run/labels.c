#include "common/run/labels.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/sort.h"
#include "common/run/idle_launchers.h"

/* The rows of one thread, which stand together in the sorted run. */
struct thread_rows {
    struct run_row **rows;
    size_t count;
    uint64_t first_ns, last_ns;
    int64_t label;
};

static int compare_by_rank_and_age(const void *left, const void *right, void *unused)
{
    const struct run_row *a = *(struct run_row *const *)left, *b = *(struct run_row *const *)right;
    const struct kept_info *p = &a->process->info, *q = &b->process->info;

    (void)unused;
    int order = COMPARE(p->pass, q->pass);
    /* As unsigned, an unknown rank comes last. */
    if (order == 0)
        order = COMPARE((uint32_t)p->rank, (uint32_t)q->rank);
    if (order == 0)
        order = COMPARE(p->start_ns, q->start_ns);
    if (order == 0)
        order = COMPARE(p->id, q->id);
    if (order == 0)
        order = COMPARE(a->row.thread.creation_order, b->row.thread.creation_order);
    if (order == 0)
        order = COMPARE(a->row.thread.serial, b->row.thread.serial);
    if (order == 0)
        order = COMPARE(a->row.first_ns, b->row.first_ns);
    return order;
}

static size_t group_by_thread(struct run_row **rows, size_t row_count, struct thread_rows *threads)
{
    size_t count = 0;

    for (size_t i = 0; i < row_count; i++) {
        const struct kept_row *row = &rows[i]->row;

        if (i == 0 || row->thread.serial != rows[i - 1]->row.thread.serial)
            threads[count++] = (struct thread_rows){ .rows = rows + i,
                                                     .first_ns = row->first_ns,
                                                     .label = UNKNOWN_NUMBER };
        threads[count - 1].count++;
        threads[count - 1].last_ns = MAX(threads[count - 1].last_ns, row->last_ns);
    }
    return count;
}

/* OpenMP runtimes replace a team's threads when its size changes; those share a number. */
static bool number_is_free(const struct thread_rows *threads, size_t candidate, int64_t number)
{
    for (size_t i = 0; i < candidate; i++) {
        if (threads[i].label == number && threads[i].first_ns < threads[candidate].last_ns &&
            threads[candidate].first_ns < threads[i].last_ns)
            return false;
    }
    return true;
}

static int label_threads(struct run_row **rows, size_t row_count)
{
    struct thread_rows *threads = calloc(row_count, sizeof(*threads));
    bool *taken = calloc(row_count, sizeof(*taken));
    size_t count = threads && taken ? group_by_thread(rows, row_count, threads) : 0;
    size_t next_free = 0;

    for (size_t i = 0; i < count; i++) {
        int32_t number = threads[i].rows[0]->row.thread.openmp_number;

        if (number < 0 || !number_is_free(threads, i, number))
            continue;
        threads[i].label = number;
        if ((size_t)number < row_count)
            taken[number] = true;
    }
    for (size_t i = 0; i < count; i++) {
        while (threads[i].label == UNKNOWN_NUMBER) {
            if (!taken[next_free])
                threads[i].label = (int64_t)next_free;
            next_free++;
        }
        for (size_t j = 0; j < threads[i].count; j++)
            threads[i].rows[j]->thread = (uint32_t)threads[i].label;
    }
    free(taken);
    free(threads);
    return count ? 0 : -ENOMEM;
}

int run_label(struct run *run)
{
    uint32_t next_rank[PASS_MAX] = { 0 };

    sort_mostly_sorted(run->rows, run->row_count, sizeof(void *), compare_by_rank_and_age, NULL);
    if (run_find_launchers(run))
        return -ENOMEM;
    for (size_t first = 0, end = 0; first < run->row_count; first = end) {
        struct run_process *process = run->rows[first]->process;
        const struct kept_info *info = &process->info;

        while (end < run->row_count && run->rows[end]->process == process)
            end++;
        if (process->is_launcher)
            continue;
        process->rank = info->rank >= 0 ? (uint32_t)info->rank : next_rank[info->pass];
        next_rank[info->pass] = process->rank + 1;
        if (label_threads(run->rows + first, end - first))
            return -ENOMEM;
    }
    return 0;
}
