/* Keeps the counters' descriptors out of the program's way. Thread-safe. */
#pragma once

#include <stddef.h>

#include "common/counters/group.h"

/* Opens the calling thread's counters under numbers that the program would get last, or never.
 * Returns 0, or -errno if they cannot be opened, or would take more than half of the program's. */
int descriptors_open_group(struct counter_group *group, const struct counter_list *list);

/* For descriptors that cannot be moved. Claims `count` of them, unless that would take the runtime
 * beyond one in `share` of the process's limit. Returns 0 or -EMFILE. */
int descriptors_claim(size_t count, unsigned share);
void descriptors_release(size_t count);

void descriptors_forget_parent(void);
