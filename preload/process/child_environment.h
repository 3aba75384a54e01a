/* Keeps the runtime in programs that are started with an environment that lacks it, and hides that
 * from them. Nothing here calls malloc or takes a lock, so it suits the child of a vfork. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum child_environment {
    ENVIRONMENT_WHOLE,           /* has all that the runtime needs */
    ENVIRONMENT_LEAVES_RUN,      /* has another run's id, or 0 */
    ENVIRONMENT_WITHOUT_PRELOAD, /* has the run's id, but LD_PRELOAD was unset, which is no accident
                                  */
    ENVIRONMENT_TO_REPAIR,
};

/* `variables` is NULL-terminated, or NULL. */
enum child_environment child_environment_classify(char *const *variables);

/* The bytes that the next two need. */
size_t child_environment_room(char *const *variables);

/* These return a copy in `room`, which borrows the strings. */
char **child_environment_repair(char *const *variables, void *room);
/* For a program whose loader would complain of the library. */
char **child_environment_without_runtime(char *const *variables, void *room);

/* At load, once the settings are read: takes out what the parent's repair put in. */
void child_environment_restore_own(void);
