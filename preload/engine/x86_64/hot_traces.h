/* Gives code that runs often one fragment along its usual path, through calls and returns too. A
 * pass then bumps one counter, and looks up no return address.
 *
 * A fragment counts down its entries. When that runs out, the code runs a block at a time through
 * the dispatcher, which notes the way that it takes. */
#pragma once

#include "preload/engine/x86_64/engine.h"

/* For a request from a countdown or a recorded block. Returns whether the recording goes on, and
 * has then set where the thread does. Otherwise that is at the target's fragment. */
bool hot_traces_record(struct engine *engine, const struct state_map *request);
