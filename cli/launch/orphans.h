/* The command's processes that are still there when it has ended. carm has adopted them. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

struct orphan {
    pid_t pid;
    char name[16];
};

/* Gives them a moment to end, and then lists up to `capacity` that belong to the run and are no
 * launcher's daemons. Returns how many. */
size_t orphans_find(struct orphan *orphans, size_t capacity);
