#pragma once

#include "daemon/collector/symbols/places.h"

/* Merges the stacks of a labelled run's processes into its call graph, and looks up their names and
 * lines. It leaves alone the files that the finder could not read. Returns 0 or -ENOMEM. */
int name_calls(struct run *run, const struct place_finder *finder, struct lookup_process *process);
