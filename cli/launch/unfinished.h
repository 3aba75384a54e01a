/* Finds the spool files and journals that no collector has stored. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct unfinished_file {
    char *path;
    uint64_t run_id, stamp; /* 0 until someone reads it */
    bool is_taken;          /* a collector has all of it */
};

/* A zeroed list is empty. */
struct unfinished_files {
    struct unfinished_file *items;
    size_t count;
};

/* Adds a file; or those of a folder and of its unfinished folder, but for the journals that a
 * collector holds. Returns 0 or -ENOMEM. */
int unfinished_add(struct unfinished_files *files, const char *path);
void unfinished_free(struct unfinished_files *files);

/* Tells the user if the results folder has runs to import. */
void unfinished_mention(const char *results_dir);
