/* Everything that the processes of one profiled command have reported. Not thread-safe. */
#pragma once

#include "common/model/site.h"

struct run_process {
    struct process_info info;
    enum process_state state;
    uint64_t sequence; /* of the newest snapshot taken in */
    uint32_t rank;     /* the label; set by run_label */
};

struct run_row {
    struct row row; /* the name is valid UTF-8 */
    struct run_process *process;
    uint32_t thread; /* the label; set by run_label */
    /* Owned. Zeroed unless this is a code row of a function that was sampled often enough. */
    struct code_place place;
};

struct run {
    struct run_process **processes;
    size_t process_count;
    struct run_row **rows;
    size_t row_count;
    struct notice *notices; /* the first of each kind and region */
    size_t notice_count;
    void *process_index, *row_index; /* tsearch trees */
};

/* A zeroed run is an empty one. This frees what it holds and makes it empty again. */
void run_clear(struct run *run);

/* Finds the process by its id, or adds it. Owned by the run. NULL when out of memory. */
struct run_process *run_process(struct run *run, const struct process_info *info);

/* Once any process has regions, the points are made from regions alone. */
void run_keep_only_regions_if_any(struct run *run);

/* Adds up each thread's code rows that have no place. The run must be labelled, and no
 * row may be put after this. */
void run_fold_unplaced_code(struct run *run);

/* Totals are cumulative, so `row` replaces an earlier one of its thread, name and nesting.
 * Both functions copy their argument and return 0 or -ENOMEM. */
int run_put_row(struct run *run, struct run_process *process, const struct row *row);
int run_put_notice(struct run *run, const struct notice *notice);
