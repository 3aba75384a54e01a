/* How the dashboard's threads reach the collector's runs. Any thread may call these. */
#pragma once

#include "daemon/collector/collector.h"

/* What a list of runs shows of a live one. It owns its strings. */
struct live_listing {
    uint64_t run_id, snapshots;
    char *name, *command, *date, *backend, *machine;
    enum aggregation aggregation;
};

struct live_listings {
    struct live_listing *items;
    size_t count;
};

/* Never waits for work on a run. Returns 0 or -ENOMEM; either way the caller frees the listings. */
int collector_list_runs(struct collector *collector, struct live_listings *listings);
void live_listings_free(struct live_listings *listings);

/* Locks the run for the caller, who then calls collector_unlock_run. NULL if it is not live. */
struct live_run *collector_lock_run(struct collector *collector, uint64_t run_id);
void collector_unlock_run(struct collector *collector, struct live_run *live);

/* Gives the code rows of a locked run their places. It lets go of the lock while programs and debug
 * information are read, so the rows may have changed, and the run may be finishing, when it
 * returns. Returns 0 or -ENOMEM. */
int collector_name_code(struct collector *collector, struct live_run *live);
