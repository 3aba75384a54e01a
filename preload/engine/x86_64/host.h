/* What the engine must know of the machine and the process that it runs in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HOST_HAS_SHADOW_STACK "a process with a shadow stack"

/* Once per process; it takes the loader's lock. Returns 0, or -ENOSYS without XSAVE. */
int host_prepare(void);

bool host_has_shadow_stack(void);

/* Whether the process had a pool of spinning threads, OpenMP's or OpenBLAS's, at its start. */
bool host_has_thread_pool(void);
/* Whether `pc` is a function through which such a pool gets work. */
bool host_delegates_work_at(uintptr_t pc);

/* Whether the process has a seccomp filter that it did not start with. */
bool host_has_new_seccomp_filter(void);
