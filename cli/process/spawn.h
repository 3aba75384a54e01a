/* Starts other programs, without a shell, and notes a request to stop. */
#pragma once

#include <sys/types.h>

/* From now on SIGINT, SIGTERM and SIGHUP only interrupt what blocks, and SIGPIPE is ignored. */
void interrupt_watch(void);

/* The signal that came, or 0. */
int interrupt_signal(void);

/* The descriptors become the child's stdin, stdout and stderr; -1 leaves one as it is.
 * Returns the child's id, or -errno. */
pid_t spawn(char *const *arguments, const int descriptors[3]);

/* The wait status, or -errno. An interrupt kills the child first. */
int spawn_wait(pid_t pid);
