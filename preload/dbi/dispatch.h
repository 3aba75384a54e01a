/* The dispatcher: where translated code comes when it cannot go on by itself. It runs with signals
 * blocked, at any point of the program, so it never calls malloc or takes a lock of libc's. */
#pragma once

#include "preload/dbi/engine.h"

/* Lets the thread run natively until its next begin or end, and tells the user `what` the engine
 * could not follow. */
void dispatch_let_go(struct engine *engine, const char *what);
