#include "common/run/one_region.h"

#include "common/base/array.h"

struct regions_by_id {
    struct run_row **rows;
    size_t count;
};

static int compare_ids(const void *left, const void *right)
{
    const struct run_row *a = *(struct run_row *const *)left, *b = *(struct run_row *const *)right;

    if (a->process != b->process)
        return COMPARE((uintptr_t)a->process, (uintptr_t)b->process);
    return COMPARE(a->row.id, b->row.id);
}

static bool is_named(const struct run_row *row, const char *name)
{
    return row->row.kind == ROW_REGION && strcmp(row->row.name, name) == 0;
}

/* A damaged file may lead in a circle. */
static bool is_inside(const struct regions_by_id *regions, const struct run_row *row,
                      const char *name)
{
    for (size_t level = 0; level <= 2 * REGION_DEPTH_MAX && !is_named(row, name); level++) {
        const struct run_row parent = { .process = row->process, .row.id = row->row.parent };
        const struct run_row *key = &parent;
        struct run_row **found = row->row.parent ? bsearch(&key, regions->rows, regions->count,
                                                           sizeof(void *), compare_ids)
                                                 : NULL;

        if (!found)
            return false;
        row = *found;
    }
    return is_named(row, name);
}

int run_keep_one_region(struct run *run, const char *name)
{
    struct regions_by_id regions = { calloc(run->row_count + 1, sizeof(void *)), 0 };
    bool has_name = false;
    size_t kept = 0;

    if (!regions.rows)
        return -ENOMEM;
    for (size_t i = 0; i < run->row_count; i++) {
        has_name |= is_named(run->rows[i], name);
        if (run->rows[i]->row.kind == ROW_REGION)
            regions.rows[regions.count++] = run->rows[i];
    }
    qsort(regions.rows, regions.count, sizeof(void *), compare_ids);
    for (size_t i = 0; has_name && i < run->row_count; i++) {
        struct run_row *row = run->rows[i];

        if (is_named(row, name)) {
            row->row.outermost = true;
            row->row.parent = 0;
        }
        if (is_inside(&regions, row, name))
            run->rows[kept++] = row;
    }
    free(regions.rows);
    if (!has_name)
        return -ENOENT;
    run->row_count = kept;
    return 0;
}
