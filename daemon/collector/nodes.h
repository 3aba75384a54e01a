/* The kinds of node that a run's processes ran on. */
#pragma once

#include "common/machine/machine.h"
#include "common/run/outcome.h"

/* A zeroed one is empty. The owner frees `machines`. */
struct nodes {
    struct machine *machines; /* each differs from the others; a process has its index plus 1 */
    size_t count;
};

/* Without room for a new kind, the process stays of none. */
void nodes_note(struct nodes *nodes, struct run_process *process, const struct machine *machine);

/* That of the lowest rank whose work is in the points; NULL if none has named its own. Borrowed.
 * Warns if another one is unlike it, unless `warnings` is NULL. */
const struct machine *nodes_choose(const struct nodes *nodes, const struct run *run,
                                   struct warnings *warnings);
