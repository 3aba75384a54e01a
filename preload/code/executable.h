/* What an exec would make of a file. Nothing here calls malloc, or can be cancelled. */
#pragma once

#include <stdbool.h>

enum { EXECUTABLE_PATH_SIZE = 1024 };

/* Finds the file as execvp does if `is_searched_for`, and else as execv does. Returns 0, or
 * -ENOENT if there is none that may be run and whose path fits. */
int executable_find(const char *file, bool is_searched_for, char path[EXECUTABLE_PATH_SIZE]);

/* A path to what execveat would run. */
void executable_path_at(int folder, const char *file, char path[EXECUTABLE_PATH_SIZE]);

enum executable_kind {
    EXECUTABLE_ORDINARY, /* or not known to be anything else */
    EXECUTABLE_STATIC,
    EXECUTABLE_PRIVILEGED, /* the loader ignores LD_PRELOAD for it */
    EXECUTABLE_FOREIGN,    /* this library cannot be loaded into it */
};

/* For a script, it puts the interpreter in `path` and classifies that. */
enum executable_kind executable_classify(char path[EXECUTABLE_PATH_SIZE]);
