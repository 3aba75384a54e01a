/* All runs of a results folder in one list, and how a user names one of them. */
#pragma once

#include "common/store/catalog.h"

#define RUN_NAMES_HELP                                                                             \
    "To name a run, give its id or the start of that, an application's name for its\n"             \
    "newest run, or 'last'. 'NAME~1' and 'last~1' are one run earlier."

/* The runs are the catalog's, until its next refresh. */
struct run_list {
    const struct stored_run **items; /* newest first; the caller frees the array */
    size_t count;
};

/* Returns 0 or -ENOMEM. */
int run_list_make(const struct catalog *catalog, struct run_list *list);

/* Finds the run that `name` means. Returns 0, -ENOENT, or -ENOTUNIQ if several ids start so. */
int run_list_find(const struct run_list *list, const char *name, const struct stored_run **found);
