/* The id under which a run is stored. A record replaces an earlier one of the same id, which is
 * right for a run that is stored again, and wrong for the next program under one carm env. */
#pragma once

#include "daemon/collector/live_run.h"

/* The same measurements get the same id however often they are imported. Returns 0 if a record in
 * the machine's `folder` has all of them already. */
uint64_t record_id_choose(const struct live_run *live, const char *folder);
