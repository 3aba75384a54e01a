/* Adds the records of another results folder's file to this one. */
#pragma once

#include "common/files/jsonl.h"
#include "common/store/stored_runs.h"

struct import_outcome {
    size_t added, duplicates;
    char newest_run[RUN_ID_SIZE]; /* the id of the newest in `text`, added or not; or empty */
    struct jsonl_reader reader;   /* names the lines that were skipped */
};

/* Appends the records of `text` that <results_dir>/<machine>/<file> lacks. `file` is
 * benchmarks.jsonl or applications.jsonl. Of the records of one run, the last counts. It replaces a
 * stored one only if that is incomplete, or comes before it in `text`.
 *
 * Returns 0, -EINVAL for any other file or a machine that is no folder name, or another -errno
 * with nothing added. Two imports must not run at once. */
int import_records(const char *results_dir, const char *machine, const char *file, const char *text,
                   size_t size, struct import_outcome *outcome);
