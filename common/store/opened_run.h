/* A stored run with its raw rows, if it has them, so that it gives any view. It reads files only
 * when they are needed. Several threads may use one, and then wait for each other's reading. */
#pragma once

#include "common/points/view.h"
#include "common/store/stored_runs.h"

struct opened_run;

/* Copies `stored`. NULL when out of memory. Freeing NULL is fine. */
struct opened_run *opened_run_new(const struct stored_run *stored);
void opened_run_free(struct opened_run *run);

const struct stored_run *opened_run_stored(const struct opened_run *run);

struct run_traits opened_run_traits(struct opened_run *run);

/* Before its first view, with the run to itself: every view then holds that region alone, and what
 * is inside it. `region` must last. Returns 0, -ENODATA without raw rows, -ENOENT if they have no
 * such region, or another -errno. */
int opened_run_narrow(struct opened_run *run, const char *region);

/* Why it has raw rows that cannot be used, and so only the view of its record; else NULL. Static.
 */
const char *opened_run_rows_problem(struct opened_run *run);

/* The view lasts as long as the run. Raw rows are preferred even for the recorded one, since they
 * know more. Returns 0, -ENODATA unless run_has_view, or another -errno. */
int opened_run_view(struct opened_run *run, enum aggregation aggregation, const struct view **view);

/* Calls `use` with the merged rows, which it may reorder, and returns its result; or -ENODATA if
 * there are no usable raw rows. */
int opened_run_use_rows(struct opened_run *run, int (*use)(struct merged_rows *, void *context),
                        void *context);

/* The rows last until they are released, and must not be changed. Returns as the last does. */
int opened_run_rows(struct opened_run *run, const struct run **rows);

/* The next two need the run to themselves. This is roughly the memory that it holds. */
size_t opened_run_bytes(const struct opened_run *run);

/* Frees the raw rows, and keeps the views. The rows are read again if they are needed. */
void opened_run_release_rows(struct opened_run *run);
