/* Reads a run's file under runs/ back, so that the run can be aggregated again. */
#pragma once

#include "common/run/run.h"

/* Fills the empty `run`, labelled as it was stored, and sets how many passes it had. Returns 0,
 * -EBADMSG unless every line is usable, or another -errno. Either way the caller calls run_clear.
 */
int raw_rows_load(const char *path, struct run *run, uint32_t *passes);
