/* The collector's list of live runs. These are for the message thread, unless they say otherwise.
 */
#pragma once

#include "daemon/collector/collector.h"

/* Also for a thread that holds the collector's lock. */
struct live_run *open_runs_find(const struct collector *collector, uint64_t run_id);

/* Finds the run, or loads it from a journal in a state up to `latest`, or else makes it from
 * `request` unless that is NULL. Returns 0 or -errno. */
int open_runs_get(struct collector *collector, uint64_t run_id, enum journal_state latest,
                  const struct run_request *request, struct live_run **found);

/* Words such an error. */
const char *open_runs_strerror(int error);

/* For any thread that has locked the run: brings its caption up to date. */
void open_runs_update_caption(struct collector *collector, struct live_run *live);

/* For any thread that has locked the run: the dashboard no longer finds it. */
void open_runs_unlist(struct collector *collector, struct live_run *live);

/* Takes the run off the list, and gives up the list's reference to it. */
void open_runs_remove(struct collector *collector, struct live_run *live);

/* What the collector's limit on memory leaves. Never 0, which to a run means no limit. */
size_t open_runs_spare_bytes(const struct collector *collector);

/* The period of snapshots that the collector can bear. */
uint32_t open_runs_period_ms(const struct collector *collector);

/* Whether its launcher or one of its processes has shown lately that it is alive. */
bool open_runs_is_active(const struct collector *collector, const struct live_run *live);

/* Whether it has ended with nobody to say so. */
bool open_runs_has_ended(const struct collector *collector, const struct live_run *live);

/* Opens the runs of the journals and spool files that no collector holds. */
void open_runs_recover(struct collector *collector);
