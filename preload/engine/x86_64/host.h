/* What the engine must know of the machine and the process that it runs in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HOST_HAS_SHADOW_STACK "a process with a shadow stack"

/* Once per process. Returns 0, or -ENOSYS without XSAVE. */
int host_prepare(void);

bool host_has_shadow_stack(void);

/* Whether the process has a seccomp filter that it did not start with. */
bool host_has_new_seccomp_filter(void);
