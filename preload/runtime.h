/* The runtime's life in one process. Unless a function says otherwise, it is called through the
 * gate or from the counting engine's dispatcher. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "preload/sources/source.h"

/* Non-zero while this process measures. A fork of any kind clears it in the child. */
extern const volatile bool *runtime_measuring;

/* Set when the user has asked for whole programs. */
extern bool runtime_ignores_regions;

/* What the library's constructor does. Another's may come first and start threads, so the hooks for
 * that call this too. It goes through the gate itself. */
void runtime_load(void);

/* Starts measuring if the process is part of a run and has not started yet.
 * Returns the counter source, or NULL if nothing is to be measured. */
const struct source *runtime_start(void);

/* Records the open regions, and gives the sender a bounded time to deliver everything. */
void runtime_finish(const char *unused, size_t unused_length);

/* False in a vfork child, which shares the runtime's memory but not its process. No gate needed. */
bool runtime_belongs_to_this_process(void);

/* No gate needed. */
void runtime_set_rank(int32_t rank);

/* The program is about to install a seccomp filter, under which any system call of ours could kill
 * it. From here on the runtime makes as few as it can; in strict mode, which also takes the clock
 * away, it stops. */
void runtime_enter_sandbox(bool strict);
extern bool runtime_is_sandboxed;
