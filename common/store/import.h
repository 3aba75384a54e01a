/* Adds the records of an uploaded file to the results folder. */
#pragma once

#include "common/files/json.h"

/* Appends the records of `text` that <results_dir>/<machine>/<file> lacks, and puts `added`,
 * `duplicates` and `problems` in `report`. `file` is benchmarks.jsonl or applications.jsonl.
 * Returns 0, -EINVAL for any other file or a machine that is no folder name, or another -errno
 * with nothing added. Two imports must not run at once. */
int import_records(const char *results_dir, const char *machine, const char *file, const char *text,
                   size_t size, json_object *report);
