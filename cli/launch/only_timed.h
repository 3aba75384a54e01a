/* The time of a command that cannot load the runtime, as carm sees it from outside. */
#pragma once

#include "cli/launch/link.h"

struct command_times {
    uint64_t start_ns; /* since the Unix epoch */
    uint64_t elapsed_ns, cpu_ns;
};

/* Around the command. */
void command_times_start(struct command_times *times);
void command_times_stop(struct command_times *times);

/* Reports it as the run's one process, with a warning that `program` is statically linked. Returns
 * 0 or -errno. */
int command_times_deliver(const struct command_times *times, const char *program, uint64_t run_id,
                          struct link *link);
