/* Finds a thread's regions by name, and makes their rows. It needs the thread's lock. */
#pragma once

#include "preload/threads/thread.h"

/* Returns the name's region, with a row for the present path; or NULL, having said why, if it
 * cannot be measured. */
struct region *region_look_up(struct thread *thread, struct region_name name, uint64_t hash);

/* Reports a region that is past one of the limits, and flags the nearest row. */
void region_drop(struct thread *thread, enum notice_kind kind, struct region_name name);
