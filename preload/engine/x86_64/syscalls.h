/* The system calls that change something that the engine relies on. */
#pragma once

#include "preload/engine/x86_64/engine.h"

/* Has every system call come to the dispatcher, for as long as the listener can afford that. A
 * thread that blocks has then left its counts in the ledger. */
void syscalls_watch_all(struct engine *engine);

/* In the dispatcher, with the target at the instruction. Sets where the thread goes on. */
void syscalls_inspect(struct engine *engine, const struct state_map *request);

/* Whether a sample at `pc` is of a system call that the dispatcher made in the program's place. */
bool syscalls_is_programs_call(uintptr_t pc);
