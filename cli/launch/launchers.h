/* What it takes for mpirun and srun to start the runtime on other hosts. MPICH passes the whole
 * environment on by itself, and so does Slurm unless it is told otherwise. */
#pragma once

#include <stdbool.h>

/* Whether a word of the command, or of a script among its words, names such a launcher. */
bool launchers_appear_in(char *const *command);

/* Each list is NULL-terminated. */
struct forwarded {
    const char *library;      /* for LD_PRELOAD */
    const char *const *plain; /* variables that hold public words and numbers */
    const char *const *other; /* those that hold secrets or free text */
};

/* Sets the launchers' own variables from the present values. Returns 0 or -errno. */
int launchers_forward(const struct forwarded *forwarded);

/* Those variables, but for the twins of `other`. */
extern const char *const launcher_variables[];
