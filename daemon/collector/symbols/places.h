/* Gives a run's code rows their places. It remembers what it has looked up, so it can be asked
 * again while the run goes on. Not thread-safe. */
#pragma once

#include "common/run/outcome.h"

/* Zeroed at the start. */
struct place_finder {
    void *files, *functions, *sites; /* tsearch trees */
};

/* Only functions that were sampled often enough to make a point are looked up in full. Adds a
 * warning, unless `warnings` is NULL, for each file that they need and that cannot be used.
 * It needs little of the caller's stack. Returns 0 or -ENOMEM. */
int places_find(struct place_finder *finder, struct run *run, struct warnings *warnings);

void place_finder_clear(struct place_finder *finder);
