/* A run between its opening and its report.
 *
 * One thread at a time owns it: the collector's message thread, or the run's worker. Only the owner
 * adds to it and uses its files. The dashboard's threads label, reorder and place its rows, so
 * everyone takes the run's lock to use those. */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

#include "common/machine/name.h"
#include "common/wire/socket.h"
#include "daemon/collector/journal.h"
#include "daemon/collector/kept_view.h"
#include "daemon/collector/nodes.h"
#include "daemon/collector/symbols/places.h"
#include "daemon/collector/timeline.h"

/* What a list of runs shows that takes the run's lock to work out. */
struct run_caption {
    uint64_t snapshots; /* that the run had then */
    char date[24], backend[16], machine[NAME_MAX + 1];
};

struct live_run {
    _Atomic uint64_t snapshots; /* taken in so far */
    _Atomic size_t bytes;       /* that `run` held after the last of them */
    atomic_uint references;

    /* Changed under both the run's lock and the collector's, so either serves for reading. */
    bool is_listed; /* until it is stored */
    struct run_caption caption;

    pthread_mutex_t lock;
    uint64_t readers_wait_ns;   /* monotonic; until when */
    struct run_request request; /* its strings are owned, and never change */
    struct run run;
    struct nodes nodes;
    struct timeline timeline; /* empty unless a dashboard samples it */
    struct kept_view view;
    bool is_finishing; /* `run` and `places` are the owner's alone, who may not hold the lock */

    pthread_mutex_t places_lock; /* taken before the run's */
    struct place_finder places;

    /* The message thread's. */
    struct worker *worker;                /* NULL while it is the owner itself */
    struct peer launcher;                 /* zeroed until it is heard */
    uint64_t heard_ns, launcher_heard_ns; /* monotonic; 0 if not since it was opened */

    /* The owner's. */
    struct run_closing closing; /* its warnings are owned */
    bool has_closing;
    struct journal journal;
    void *taken_spools; /* a tsearch tree of the files that have been read */
    uint64_t opened_ns; /* monotonic */
    uint64_t incarnation;
    uint64_t running, running_rows; /* its processes that have not ended, and their rows */
    void *hosts;                    /* a tsearch tree of the run's own names of them */
    size_t host_count;
    uint32_t world_size; /* the largest that a process has named */
    bool has_news;       /* that no record holds */
    bool was_recovered;  /* from a journal */
    bool warned_of_journal, had_damaged_journal;
    bool lost_rows; /* for lack of memory */
};

bool live_run_is_acceptable(const struct run_request *request);

/* Copies the request, and gives the caller the one reference. NULL when out of memory. */
struct live_run *live_run_new(const struct run_request *request);

/* Gives up a reference, and frees the run with the last. Releasing NULL is fine. */
void live_run_release(struct live_run *live);

/* For the owner, and for the dashboard. However much that asks, the owner gets half of the time. */
void live_run_lock_to_write(struct live_run *live);
void live_run_lock_to_read(struct live_run *live);

/* For chores that can wait. Returns 0 or -EBUSY. */
int live_run_try_lock(struct live_run *live);
void live_run_unlock(struct live_run *live);

/* The functions below need the run locked, or finishing and owned. */

/* Gives the code rows their places, unless the run is finishing or stored. It lets go of the lock
 * while files are read. The caller stops `lookups`. Returns 0 or -ENOMEM. */
int live_run_name_code(struct live_run *live, struct lookup_process *lookups);

enum snapshot_effect { SNAPSHOT_NEWS, SNAPSHOT_NOTHING_NEW, SNAPSHOT_NO_ROOM };

enum snapshot_effect live_run_take_snapshot(struct live_run *live, const struct snapshot *snapshot);

/* Processes can differ in their backend. The run is named after one that gives points, and
 * that counts if any does. NULL if none has reported. */
struct kept_info *live_run_leading_process(const struct live_run *live);

/* That of the nodes that ran it, else its launcher's, else this one. As nodes_choose for
 * `warnings`. */
const struct machine *live_run_hardware(const struct live_run *live, struct warnings *warnings);

/* Its machine's subfolder. Borrowed from the run, or from `derived`. */
const char *live_run_machine(const struct live_run *live, struct machine_name *derived);

struct run_progress live_run_progress(const struct live_run *live);

/* Whether one look at all its rows takes long enough to be noticed. */
bool live_run_is_large(const struct live_run *live);

/* For a large run, before it is aggregated. Each wave of connections leaves holes between its rows,
 * which the aggregation's large arrays cannot use. */
void live_run_return_free_memory(const struct live_run *live);

/* What its first pass has measured so far. Returns 0, -ENOMEM, or -EBUSY while it is being stored;
 * the caller frees the items. Its code has no places until live_run_name_code is called. */
int live_run_merge_rows(struct live_run *live, struct merged_rows *merged);
