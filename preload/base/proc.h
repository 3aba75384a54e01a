/* What /proc says of this process. The program may hold any lock of libc's, so none of this uses
 * stdio or malloc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Calls `visit` with each line of the file, without its newline. `buffer` must hold the longest.
 * Returns 0, or -errno if the file cannot be opened. */
typedef void line_visitor(char *line, void *context);
int proc_visit_lines(const char *path, char *buffer, size_t size, line_visitor *visit,
                     void *context);

enum { MAPS_BUFFER_SIZE = 8192 };

/* The same for the lines of the process's mappings. */
int proc_visit_mappings(char buffer[MAPS_BUFFER_SIZE], line_visitor *visit, void *context);

bool proc_has_other_threads(void);

/* Whether that thread of this process runs, or will without being woken. */
bool proc_thread_is_awake(pid_t thread_id);

/* Whether a debugger, strace or the like is attached. */
bool proc_is_traced(void);

/* The command's words with spaces between them, as far as they fit. */
void proc_read_command(char *command, size_t size);
