#include "common/model/run.h"

#include <search.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"

enum { NOTICES_KEPT_MAX = 256 };

static int compare_process_ids(const void *left, const void *right)
{
    const struct run_process *a = left, *b = right;

    return COMPARE(a->info.id, b->info.id);
}

static int compare_row_keys(const void *left, const void *right)
{
    const struct run_row *a = left, *b = right;

    return COMPARE(a->process->info.id, b->process->info.id)
               ?: COMPARE(a->row.thread.serial, b->row.thread.serial)
               ?: COMPARE(a->row.outermost, b->row.outermost)
                  ?: strcmp(a->row.name, b->row.name);
}

static void free_row(void *item)
{
    struct run_row *row = item;

    code_place_free(&row->place);
    free(row->row.name);
    free(row);
}

void run_clear(struct run *run)
{
    tdestroy(run->row_index, free_row);
    tdestroy(run->process_index, free);
    free(run->rows);
    free(run->processes);
    free(run->notices);
    *run = (struct run){ 0 };
}

/* Copies `item` to the heap and enters it in the tree, which then owns it. */
static void *index_copy(void **index, const void *item, size_t size, comparison_fn_t compare)
{
    void *copy = malloc(size);

    if (copy && tsearch(memcpy(copy, item, size), index, compare))
        return copy;
    free(copy);
    return NULL;
}

struct run_process *run_process(struct run *run, const struct process_info *info)
{
    struct run_process key = { .info = *info };
    struct run_process **found = tfind(&key, &run->process_index, compare_process_ids);

    if (found)
        return *found;
    if (array_make_room(&run->processes, run->process_count, sizeof(void *)))
        return NULL;
    struct run_process *process =
        index_copy(&run->process_index, &key, sizeof(key), compare_process_ids);
    if (process)
        run->processes[run->process_count++] = process;
    return process;
}

int run_put_row(struct run *run, struct run_process *process, const struct row *row)
{
    struct run_row key = { .row = *row, .process = process };

    key.row.name = text_as_utf8(row->name);
    if (!key.row.name)
        return -ENOMEM;
    struct run_row **found = tfind(&key, &run->row_index, compare_row_keys);
    if (found) {
        free((*found)->row.name);
        (*found)->row = key.row;
        return 0;
    }
    struct run_row *added = NULL;
    if (array_make_room(&run->rows, run->row_count, sizeof(void *)) == 0)
        added = index_copy(&run->row_index, &key, sizeof(key), compare_row_keys);
    if (!added) {
        free(key.row.name);
        return -ENOMEM;
    }
    run->rows[run->row_count++] = added;
    return 0;
}

int run_put_notice(struct run *run, const struct notice *notice)
{
    bool kind_is_known = false;

    for (size_t i = 0; i < run->notice_count; i++) {
        const struct notice *known = &run->notices[i];

        if (known->kind != notice->kind)
            continue;
        if (strcmp(known->region, notice->region) == 0 &&
            (*notice->region || strcmp(known->detail, notice->detail) == 0))
            return 0;
        kind_is_known = true;
    }
    if (kind_is_known && run->notice_count >= NOTICES_KEPT_MAX)
        return 0;
    return ARRAY_APPEND(run->notices, run->notice_count, *notice);
}

void run_keep_only_regions_if_any(struct run *run)
{
    size_t kept = 0;

    for (size_t i = 0; i < run->row_count; i++) {
        if (run->rows[i]->row.kind == ROW_REGION)
            run->rows[kept++] = run->rows[i];
    }
    if (kept)
        run->row_count = kept;
}

static bool is_on_same_thread(const struct run_row *a, const struct run_row *b)
{
    return a->process == b->process && a->row.thread.serial == b->row.thread.serial;
}

void run_fold_unplaced_code(struct run *run)
{
    struct run_row *sum = NULL;
    size_t kept = 0;

    for (size_t i = 0; i < run->row_count; i++) {
        struct run_row *row = run->rows[i];
        bool is_unplaced = row->row.kind == ROW_CODE && !row->place.function;

        if (is_unplaced && sum && is_on_same_thread(sum, row)) {
            reading_add_interval(&sum->row.totals, &(struct reading){ 0 }, &row->row.totals);
            sum->row.calls += row->row.calls;
            sum->row.first_ns = MIN(sum->row.first_ns, row->row.first_ns);
            sum->row.last_ns = MAX(sum->row.last_ns, row->row.last_ns);
            continue;
        }
        if (is_unplaced) {
            sum = row;
            *sum->row.name = '\0';
        }
        run->rows[kept++] = row;
    }
    run->row_count = kept;
}
