/* carm runs --remove. */
#pragma once

#include "cli/runs/results.h"

/* Removes the run that `name` means. If `asks` and stdin is a terminal, it asks first. Returns 0,
 * or logs and returns -errno; -ECANCELED if the user declined. */
int remove_named_run(const struct results *results, const char *name, bool asks);
