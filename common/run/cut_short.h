/* The processes of a run that did not reach their ends, and how the command itself ended. */
#pragma once

#include "common/run/outcome.h"

#define SPOOL_REMEDY "'carm import' on a host takes in what was spooled there"

bool process_was_cut_short(const struct run_process *process, const struct run_ending *ending);

/* Adds a warning for each way in which processes were cut short, and names them. Returns whether
 * the command and all processes that matter to the points reached their ends. */
bool assess_processes(const struct run *run, const struct run_ending *ending,
                      struct warnings *warnings);
