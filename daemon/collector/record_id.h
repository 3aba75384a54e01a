/* The id under which a run is stored. A record replaces an earlier one of the same id, which is
 * right for a run that is stored again, and wrong for the next program under one carm env. */
#pragma once

#include "daemon/collector/live_run.h"

/* The same measurements get the same id however often they are imported, and so do more of the same
 * processes. The run must be labelled. Returns 0; -EEXIST if a run in the machine's `folder` has
 * all of them already; or another -errno if that cannot be told. */
int record_id_choose(const struct live_run *live, const char *folder, uint64_t *id);
