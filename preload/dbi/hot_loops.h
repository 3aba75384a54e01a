/* Gives a loop with branches in it one fragment along its usual path, so that an iteration bumps at
 * most one counter instead of one for each taken branch.
 *
 * A backward jump is first linked through a countdown. When that runs out, the next iteration runs
 * a block at a time through the dispatcher, which notes the way that it takes. */
#pragma once

#include "preload/dbi/engine.h"

/* The offset to link a request's jump to: the fragment's, or that of a new countdown. */
uint32_t hot_loops_link_target(struct engine *engine, const struct mark *request,
                               const struct fragment *fragment);

/* For a request from a countdown or a recorded block, whose target lies in `module`. Sets where the
 * thread goes on, or returns false if that is at the target's ordinary fragment. */
bool hot_loops_record(struct engine *engine, const struct mark *request,
                      const struct module *module);
