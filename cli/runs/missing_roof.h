/* What ends a command whose points had no roof: the command that measures one, and at a terminal
 * the offer to run it. */
#pragma once

#include <stdbool.h>

struct missing_roof {
    const char *data_type;
    const char *results_dir;  /* NULL for the default one */
    const char *machine_name; /* NULL for the default name of this machine */
    bool is_of_this_machine;
};

/* Returns whether the benchmark was run, and succeeded. */
bool missing_roof_offer(const struct missing_roof *missing);

/* Whether `name` is the default name of this machine's results. */
bool names_this_machine(const char *name);
