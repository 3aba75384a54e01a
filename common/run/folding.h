/* Makes few rows of the many sites that ran too briefly to be looked up. */
#pragma once

#include "common/run/run.h"

/* Adds up the code rows that have no place, for each thread, parent and file, which becomes all of
 * their place. The run must be labelled, and no row may be put after this. */
void run_fold_unplaced_code(struct run *run);
