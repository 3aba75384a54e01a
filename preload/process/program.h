/* What program this process runs. Nothing here calls malloc. */
#pragma once

#include <stdbool.h>

/* At load. */
void program_find(void);

/* Of its file. */
const char *program_name(void);

/* Whether the program at `file` is known to be a bystander by its path alone. */
bool is_bystander_by_path(const char *file);

/* After imports_bind_region_hooks: whether it exists to start others, as a shell, make and mpirun
 * do. In a run without a launcher, so does any system tool, such as a script's cp. */
bool program_is_bystander(void);

/* At the exit of a bystander: flags the run if it seems to have been a program to measure after
 * all. */
void program_note_if_it_worked(bool has_child);

/* At the exit of a process that was forked behind the runtime's back. */
void program_note_unseen_fork(void);

/* Before an exec that passes the hooks by, and leaves the runtime out of the environment. */
void program_note_unseen_exec(void);
