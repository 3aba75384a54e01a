/* The one way from the program into the runtime's state.
 *
 * A hook may itself be running as translated code. The gate leaves the code cache, runs the task
 * natively, and returns into the cache if the thread is then in a region. It keeps errno, and drops
 * a call that interrupts another on the same thread. */
#pragma once

#include <stddef.h>

typedef void gate_task(const char *text, size_t length);

/* Returns 0, so that a hook can end with it. */
int gate_call(gate_task *task, const char *text, size_t length);

/* The body of gate_call. Returns the code to go on in, or NULL to return to `caller` natively. */
void *gate_run(gate_task *task, const char *text, size_t length, void *caller);
