/* A run between its opening and its report. */
#pragma once

#include "common/machine/name.h"
#include "common/wire/socket.h"
#include "daemon/collector/journal.h"
#include "daemon/collector/kept_view.h"
#include "daemon/collector/nodes.h"
#include "daemon/collector/symbols/places.h"
#include "daemon/collector/timeline.h"

struct live_run {
    struct run_request request; /* its strings are owned */
    struct peer launcher;       /* zeroed until it is heard */
    struct run_closing closing; /* its warnings are owned */
    bool has_closing;
    struct nodes nodes;
    struct journal journal;
    void *taken_spools; /* a tsearch tree of the files that have been read */
    struct run run;
    struct place_finder places;
    struct timeline timeline;             /* empty unless a dashboard samples it */
    uint64_t opened_ns;                   /* monotonic */
    uint64_t snapshots;                   /* taken in so far */
    uint64_t heard_ns, launcher_heard_ns; /* monotonic; 0 if not since it was opened */
    uint64_t incarnation;
    struct kept_view view;
    uint64_t running, running_rows; /* its processes that have not ended, and their rows */
    uint32_t world_size;            /* the largest that a process has named */
    void *hosts;                    /* a tsearch tree of the run's own names of them */
    size_t host_count;
    bool has_news;     /* that no record holds */
    bool is_finishing; /* its rows are no longer the dashboard's to read */
    bool warned_of_journal, had_damaged_journal;
    bool lost_rows; /* for lack of memory */
};

bool live_run_is_acceptable(const struct run_request *request);

/* Copies the request. NULL when out of memory. Freeing NULL is fine. */
struct live_run *live_run_new(const struct run_request *request);
void live_run_free(struct live_run *live);

enum snapshot_effect { SNAPSHOT_NEWS, SNAPSHOT_NOTHING_NEW, SNAPSHOT_NO_ROOM };

enum snapshot_effect live_run_take_snapshot(struct live_run *live, const struct snapshot *snapshot);

/* Processes can differ in their backend. The run is named after one that counts, if any does.
 * NULL if none has reported. */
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
 * the caller frees the items. Its code has no places until places_find is called. */
int live_run_samples(struct live_run *live, struct samples *samples);
