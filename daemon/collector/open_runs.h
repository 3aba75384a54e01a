/* The collector's list of live runs: how they enter it, and when they leave it. */
#pragma once

#include "daemon/collector/collector.h"

struct live_run *open_runs_find(const struct collector *collector, uint64_t run_id);

/* Finds the run, or loads it from a journal in a state up to `latest`, or else makes it from
 * `request` unless that is NULL. Returns 0 or -errno. */
int open_runs_get(struct collector *collector, uint64_t run_id, enum journal_state latest,
                  const struct run_request *request, struct live_run **found);

/* Words such an error. */
const char *open_runs_strerror(int error);

/* Lets the run grow by what the collector's limit on memory leaves. */
void open_runs_grant_memory(const struct collector *collector, struct live_run *live);

void open_runs_take_spools(struct collector *collector, struct live_run *live);

/* The period of snapshots that the collector can bear. */
uint32_t open_runs_period_ms(const struct collector *collector);

/* Whether its launcher or one of its processes has shown lately that it is alive. */
bool open_runs_is_active(const struct collector *collector, const struct live_run *live);

/* Stores the run, and frees it. Sends the report to `peer`, unless that is NULL. */
void open_runs_close(struct collector *collector, struct live_run *live, const struct peer *peer);

/* Keeps the journals small, and closes the runs that have ended with nobody to say so. */
void open_runs_tend(struct collector *collector);

/* Opens the runs of the journals and spool files that no collector holds. */
void open_runs_recover(struct collector *collector);
