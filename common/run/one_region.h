/* Narrows a run to one of its regions. */
#pragma once

#include "common/run/run.h"

/* Keeps the rows of the regions with that name, which become the outermost, and all rows below
 * them. No row may be put after this. Returns 0; or, with the run unchanged, -ENOENT if it has no
 * such region, or -ENOMEM. */
int run_keep_one_region(struct run *run, const char *name);
