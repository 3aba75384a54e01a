/* Follows the programs that this process starts, or says why it cannot. Nothing here calls malloc,
 * so it suits the child of a vfork. */
#pragma once

#include <stdbool.h>

struct child_program {
    const char *file;
    bool is_searched_for; /* in PATH, if it has no slash */
    bool replaces_process;
    char *const *environment;
};

/* Starts the program with the environment that it is given. Returns 0 or -errno. */
typedef int child_starter(char *const *environment, void *context);

/* Calls `start` once, and keeps the errno that it leaves. */
void children_start(const struct child_program *program, child_starter *start, void *context);

/* Flags the run for a child that cannot be followed. `reason` has the cause and the remedy. */
void children_note_unfollowed(const char *name, const char *reason);
