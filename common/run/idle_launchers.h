/* Finds the processes that only started other programs. The runtime measures no launcher that it
 * knows; these are the others, told by what they did. */
#pragma once

#include "common/run/run.h"

/* Sets `is_launcher` of each process that has rows, which must stand together. A process has the
 * same answer in all passes. Returns 0 or -ENOMEM. */
int run_find_launchers(struct run *run);

/* Takes their rows out of the run for good. The processes stay, so no rank goes missing. */
void run_drop_launchers(struct run *run);
