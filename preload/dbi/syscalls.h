/* The system calls that change something that the engine relies on. */
#pragma once

#include "preload/dbi/engine.h"

void syscalls_fill_filter(uint32_t filter[SYSCALL_FILTER_SIZE], bool for_regions);

/* In the dispatcher, with the target at the instruction. Sets where the thread goes on. */
void syscalls_inspect(struct engine *engine, const struct mark *request);
