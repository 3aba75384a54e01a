/* The dispatcher: where translated code comes when it cannot go on by itself. It runs with signals
 * blocked, at any point of the program, so it never calls malloc or takes a lock of libc's. */
#pragma once

#include <ucontext.h>

#include "preload/dbi/engine.h"

/* Lets the thread run natively until its next begin or end, and tells the user `what` the engine
 * could not follow. */
void dispatch_let_go(struct engine *engine, const char *what);

/* From the sampler's signal. A thread that is followed whole has no next begin, so after it was let
 * go, this takes it back into the cache. */
void dispatch_rejoin(ucontext_t *context);
