/* A run's journal that carm profile writes itself, when it can have no collector. carm import
 * stores the run from it. */
#pragma once

#include "common/wire/message.h"

/* Opens the run's journal in the results folder, or in this host's fallback folder if `results_dir`
 * is NULL, and adds the request. Returns a descriptor to append to, or logs and returns -errno. */
int own_journal_open(const char *results_dir, const struct run_request *request);

/* Logs a failure. */
int own_journal_append(int journal, const struct message *message);
