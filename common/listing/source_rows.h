/* A function's lines, file by file. */
#pragma once

#include "common/listing/line_work.h"
#include "common/listing/rows.h"

/* Appends a part for each file, with the lines that have time, work or a loop. If `reads_files`,
 * those get their text and the lines around them. Returns 0 or -ENOMEM. */
int source_rows_make(const struct listed_code *code, const struct line_works *works,
                     bool reads_files, struct listing_part **parts, size_t *part_count);
