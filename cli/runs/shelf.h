/* The runs of a results folder, and how a command line names one.
 * Functions that fail log the cause and the remedy. */
#pragma once

#include "common/store/stored_runs.h"

/* Where to look. Either may be NULL. */
struct shelf_place {
    const char *results_dir, *machine_name;
};

/* The two option rows of a command whose `type` has a `struct shelf_place place`. */
#define SHELF_OPTIONS(type)                                                                        \
    { .name = "results-dir",                                                                       \
      .arg = "DIR",                                                                                \
      .help = "the results folder (default: ~/.local/share/carm)",                                 \
      .parse = cli_parse_path,                                                                     \
      .offset = offsetof(type, place.results_dir) },                                               \
    {                                                                                              \
        .name = "machine-name", .arg = "NAME", .help = "look in this subfolder alone",             \
        .parse = cli_parse_path, .offset = offsetof(type, place.machine_name)                      \
    }

#define RUN_HELP                                                                                   \
    "A run is named by 'last', else by an application's name, for its newest run,\n"               \
    "else by its id or the start of that. 'last~1' and 'NAME~1' are one run earlier."

struct shelf_machine {
    char *folder;
    const char *name; /* the end of `folder` */
    struct stored_runs runs;
};

struct shelf_entry {
    const struct shelf_machine *machine;
    const struct stored_run *run;
};

struct shelf {
    char *root;
    struct shelf_machine *machines;
    size_t machine_count;
    struct shelf_entry *entries; /* newest first */
    size_t count;
};

/* Returns 0 or -errno; either way the caller calls shelf_clear. Damaged lines get a warning. */
int shelf_load(const struct shelf_place *place, struct shelf *shelf);

void shelf_clear(struct shelf *shelf);

/* The run that `word` names, as RUN_HELP says. Borrowed; NULL if there is none, or several. */
const struct shelf_entry *shelf_find(const struct shelf *shelf, const char *word);
