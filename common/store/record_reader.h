/* The points of a line of applications.jsonl, whether carm or carm-roofline wrote it. */
#pragma once

#include "common/points/view.h"
#include "common/store/stored_runs.h"

/* Each returns 0, or -errno with the view empty. */
int view_from_record(json_object *record, struct view *view);

/* Reads the run's record from its file. -ESTALE if it is no longer there. */
int view_from_stored_run(const struct stored_run *run, struct view *view);
