#include "common/store/opened_run.h"

#include <pthread.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/run/one_region.h"
#include "common/store/raw_rows_reader.h"
#include "common/store/record_reader.h"

struct opened_run {
    struct stored_run stored;
    const char *region;   /* that its rows are narrowed to, or NULL */
    pthread_mutex_t lock; /* guards the rest */
    bool has_tried_rows, holds_rows;
    int rows_error; /* these two are from the first reading */
    struct run_traits traits;
    struct run rows;
    struct merged_rows merged;
    struct view views[NO_AGGREGATION + 1];
    bool has_view[NO_AGGREGATION + 1];
};

struct opened_run *opened_run_new(const struct stored_run *stored)
{
    struct opened_run *run = calloc(1, sizeof(*run));

    if (!run)
        return NULL;
    pthread_mutex_init(&run->lock, NULL);
    if (stored_run_copy(stored, &run->stored) == 0)
        return run;
    opened_run_free(run);
    return NULL;
}

void opened_run_free(struct opened_run *run)
{
    if (!run)
        return;
    opened_run_release_rows(run);
    for (size_t i = 0; i < ARRAY_LENGTH(run->views); i++)
        view_clear(&run->views[i]);
    stored_run_clear(&run->stored);
    pthread_mutex_destroy(&run->lock);
    free(run);
}

const struct stored_run *opened_run_stored(const struct opened_run *run)
{
    return &run->stored;
}

void opened_run_release_rows(struct opened_run *run)
{
    free(run->merged.items);
    run->merged = (struct merged_rows){ 0 };
    run_clear(&run->rows);
    run->holds_rows = false;
}

static int load_rows(struct opened_run *run)
{
    uint32_t passes = 0;

    if (run->holds_rows)
        return 0;
    char *path = text_format(RAW_ROWS_PATH, run->stored.folder, run->stored.id);
    if (!path)
        return -ENOMEM;
    int result = raw_rows_load(path, &run->rows, &passes);
    free(path);
    if (result == 0 && run->region)
        result = run_keep_one_region(&run->rows, run->region);
    if (result == 0)
        result = merged_rows_from_run(&run->rows, passes, &run->merged);
    if (result)
        opened_run_release_rows(run);
    run->holds_rows = result == 0;
    return result;
}

/* Takes the lock, and the first time also finds out what the run has. */
static void lock_and_inspect(struct opened_run *run)
{
    pthread_mutex_lock(&run->lock);
    if (run->has_tried_rows)
        return;
    enum aggregation recorded = aggregation_named(run->stored.aggregation);
    run->has_tried_rows = true;
    run->rows_error = load_rows(run);
    run->traits = (struct run_traits){ .recorded = recorded };
    if (run->holds_rows)
        run->traits = run_traits_of(&run->rows, recorded);
    run->traits.has_record = true;
}

struct run_traits opened_run_traits(struct opened_run *run)
{
    lock_and_inspect(run);
    struct run_traits traits = run->traits;
    pthread_mutex_unlock(&run->lock);
    return traits;
}

int opened_run_narrow(struct opened_run *run, const char *region)
{
    if (!opened_run_traits(run).has_rows)
        return -ENODATA;
    opened_run_release_rows(run);
    run->region = region;
    int result = load_rows(run);
    if (result)
        run->region = NULL;
    /* The stacks are of all regions together. */
    run->traits.has_calls &= !run->region;
    return result;
}

const char *opened_run_rows_problem(struct opened_run *run)
{
    lock_and_inspect(run);
    int error = run->rows_error;
    pthread_mutex_unlock(&run->lock);

    if (error == 0 || error == -ENOENT)
        return NULL;
    if (error == -EBADMSG)
        return "the file is damaged or cut short";
    if (error == -EPROTONOSUPPORT)
        return "a newer carm wrote the file";
    return strerror(-error);
}

static int make_view(struct opened_run *run, enum aggregation aggregation, struct view *view)
{
    if (!run_has_view(&run->traits, aggregation))
        return -ENODATA;
    if (!run_rows_give_view(&run->traits, aggregation))
        return view_from_stored_run(&run->stored, view);
    int result = load_rows(run);
    if (result)
        return result;
    return view_make(&run->merged, aggregation, run->stored.name, view);
}

int opened_run_view(struct opened_run *run, enum aggregation aggregation, const struct view **view)
{
    int result = 0;

    lock_and_inspect(run);
    if (!run->has_view[aggregation])
        result = make_view(run, aggregation, &run->views[aggregation]);
    run->has_view[aggregation] = result == 0;
    pthread_mutex_unlock(&run->lock);
    *view = result == 0 ? &run->views[aggregation] : NULL;
    return result;
}

int opened_run_use_rows(struct opened_run *run, int (*use)(struct merged_rows *, void *context),
                        void *context)
{
    lock_and_inspect(run);
    int result = run->traits.has_rows ? load_rows(run) : -ENODATA;
    if (result == 0)
        result = use(&run->merged, context);
    pthread_mutex_unlock(&run->lock);
    return result;
}

static int take_rows(struct merged_rows *merged, void *rows)
{
    *(const struct run **)rows = merged->run;
    return 0;
}

int opened_run_rows(struct opened_run *run, const struct run **rows)
{
    return opened_run_use_rows(run, take_rows, rows);
}

size_t opened_run_bytes(const struct opened_run *run)
{
    size_t bytes = sizeof(*run) + run->rows.bytes + run->rows.row_count * sizeof(struct merged_row);

    for (size_t i = 0; i < ARRAY_LENGTH(run->views); i++)
        bytes += view_bytes(&run->views[i]);
    return bytes;
}
