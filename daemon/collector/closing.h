/* Closes a run: stores it, settles its files, and takes it off the collector's list. */
#pragma once

#include "daemon/collector/collector.h"

/* A worker does it, so the run may or may not be gone on return. Sends the report to `peer`, unless
 * that is NULL. */
void closing_start(struct collector *collector, struct live_run *live, const struct peer *peer);
