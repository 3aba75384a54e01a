#pragma once

#include "preload/sources/source.h"

/* Starts the backend that was asked for or, failing that, the next best one, and describes it in
 * `process`. `problem` has an empty detail unless the user must be told something. NULL for a name
 * that is no source's. */
const struct source *source_choose(const char *backend, struct source_request request,
                                   struct process_info *process, struct notice *problem);
