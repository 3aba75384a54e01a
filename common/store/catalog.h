/* What the results folder holds, kept in memory. Callers hold `lock` around every use. */
#pragma once

#include <pthread.h>

#include "common/store/followed_file.h"
#include "common/store/stored_benchmarks.h"
#include "common/store/stored_runs.h"

struct stored_machine {
    char *name; /* of its folder, as valid UTF-8 */
    char *folder;
    struct stored_benchmarks benchmarks;
    struct stored_runs runs; /* newest first */
    struct followed_file benchmarks_file, runs_file;
};

struct catalog {
    const char *results_dir; /* borrowed */
    pthread_mutex_t lock;
    struct stored_machine **machines;
    size_t machine_count;
    uint64_t revision; /* rises with each change */
};

/* Catches up with the folder. It costs two stat calls for each machine when nothing changed, and
 * unlike inotify also sees what other hosts write to a network file system. */
void catalog_refresh(struct catalog *catalog);

void catalog_clear(struct catalog *catalog);

/* Borrowed until the next refresh; NULL if there is none. */
struct stored_machine *catalog_find(const struct catalog *catalog, const char *name);

/* {machines, problems}, as docs/api.md describes them. */
json_object *catalog_to_json(const struct catalog *catalog);
