/* The results folder, and writes to it that cannot damage what is there.
 * Functions that return int return 0 or -errno. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Makes the folder (NULL: the user's default one) and checks that it can be written to. Returns its
 * absolute path without links, for the caller to free; or NULL after logging the cause and a hint
 * that names `option`. */
char *results_prepare_root(const char *chosen, const char *option);

/* Whether a machine's name is one folder inside the root. */
bool results_name_is_safe(const char *name);

/* As `mkdir -p`. */
int results_make_folder(const char *path);

/* Opens a file of lines, or makes it, and waits for the lock that all who change it take. Returns
 * the descriptor, whose closing lets go of the lock. */
int results_lock_file(const char *path);

/* Appends `line` and a newline to such a file, and syncs. A failure leaves the file as it was. */
int results_append_locked(int fd, const char *line);

/* Those two in one. */
int results_append_line(const char *path, const char *line);

/* Writes a file through `fill`, and gives it its name only when it is whole and synced. */
int results_write_file(const char *path, int (*fill)(FILE *file, const void *context),
                       const void *context);

/* The results folder where none is chosen. The caller frees it; NULL when out of memory. */
char *results_default_root(void);
