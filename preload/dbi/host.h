/* What the engine must know of the machine and the process that it runs in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HOST_HAS_SHADOW_STACK "a process with a shadow stack"

/* Once per process; they take the loader's lock. The first returns false without XSAVE. */
bool host_prepare(void);
/* What in this process the engine cannot follow, or NULL. */
const char *host_obstacle(void);

/* What was passed to dbi_retire, or NULL. */
const char *host_retirement(void);

/* Whether the process had a pool of spinning threads, OpenMP's or OpenBLAS's, at its start. */
bool host_has_thread_pool(void);
/* Whether `pc` is a function through which such a pool gets work. */
bool host_hands_over_work_at(uintptr_t pc);

/* Catches up with system calls that the program made outside regions and behind libc's back. */
void host_audit(void);
