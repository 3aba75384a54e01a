/* Reads a run's file under runs/ back, so that the run can be aggregated again. */
#pragma once

#include <json-c/json.h>

#include "common/run/run.h"

/* Fills the empty `run`, labelled as it was stored, and sets how many passes it had. No row may be
 * put in it afterwards. Returns 0; -EBADMSG if the file is damaged or cut short; -EPROTONOSUPPORT
 * if a newer version wrote it; or another -errno. Either way the caller calls run_clear.
 *
 * Version 1 has no count of its rows, so a cut among those of its last thread goes unnoticed. */
int raw_rows_load(const char *path, struct run *run, uint32_t *passes);

/* The file's first line, for the caller to put; or NULL. */
json_object *raw_rows_read_header(const char *path);
