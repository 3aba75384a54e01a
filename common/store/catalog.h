/* What a results folder holds: its machines, with their roofs and the list of their runs.
 *
 * Where several threads share one, they hold its lock to look at the machines, and only briefly:
 * files are read without it. */
#pragma once

#include <pthread.h>

#include "common/store/stored_benchmarks.h"
#include "common/store/stored_runs.h"

struct stored_machine {
    char *name; /* of its folder, as valid UTF-8 */
    char *folder;
    struct stored_benchmarks benchmarks;
    struct stored_runs runs;
    struct followed_file benchmarks_file, runs_file;
    uint64_t generation; /* rises when the runs' file changes other than by growing */
};

struct catalog {
    const char *results_dir;  /* borrowed */
    const char *only_machine; /* borrowed; NULL for all */
    bool skips_runs;          /* for a caller that wants only the roofs */
    bool logs_problems;       /* as it meets them */
    pthread_mutex_t lock, refresh_lock;
    struct stored_machine **machines; /* by name; each stays until the catalog is cleared */
    size_t machine_count;
    uint64_t revision; /* rises with each change */
};

/* An empty one. */
void catalog_init(struct catalog *catalog, const char *results_dir);
void catalog_clear(struct catalog *catalog);

/* Catches up with the folder; the caller does not hold the lock. It costs two stat calls for each
 * machine when nothing changed, and unlike inotify also sees what other hosts write to a network
 * file system. Returns 0, or -errno if the folder cannot be listed. */
int catalog_refresh(struct catalog *catalog);

/* The same, but if another thread takes long to do that, it leaves the catalog as it is. */
void catalog_refresh_unless_busy(struct catalog *catalog);

/* NULL if there is none, or the name is NULL. */
const struct stored_machine *catalog_find(const struct catalog *catalog, const char *name);

/* The run must be one of the catalog's. */
const struct stored_machine *catalog_machine_of(const struct catalog *catalog,
                                                const struct stored_run *run);

/* The roofs that judge a run on `machine`, which may be NULL, for roofs_free: those that pass the
 * filter, and of those, the ones of the ISA that its record names. Returns 0 or -ENOMEM. */
int stored_machine_roofs(const struct stored_machine *machine, const struct stored_run *run,
                         const struct roof_filter *filter, struct roofs *roofs);

/* {machines, problems}, as docs/api.md describes them. */
json_object *catalog_to_json(const struct catalog *catalog);
