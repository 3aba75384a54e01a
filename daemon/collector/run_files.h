/* Keeps a live run and its journal in step. These are for the run's owner. */
#pragma once

#include "daemon/collector/live_run.h"

/* Makes the run that a journal holds, if it is in a state up to `latest`. Returns 0, or an error of
 * journal_take or journal_replay. */
int run_files_load(const char *results_dir, uint64_t run_id, enum journal_state latest,
                   size_t bytes_max, struct live_run **loaded);

/* Takes a snapshot into the locked run, and journals it if it is news. Returns 0, or -ENOMEM if
 * there was no room for all of it. */
int run_files_take_snapshot(struct live_run *live, const struct message *message);

/* Notes how the command ended, so that a run whose storing fails keeps that too. */
void run_files_take_closing(struct live_run *live, const struct run_closing *closing);

/* Writes the journal anew if it wants that, and locks the run meanwhile. */
void run_files_tend(struct live_run *live);

/* Before the locked run is stored: makes sure that its journal has everything, in case that fails.
 */
void run_files_catch_up(struct live_run *live);
