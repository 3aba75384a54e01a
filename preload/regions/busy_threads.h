/* Notices a region that is wrapped around parallel work instead of placed inside it: while it is
 * open, other threads burn CPU time and none of them is in a region. Taking CPU times needs system
 * calls, so only some calls of a region are probed. */
#pragma once

#include "preload/threads/thread.h"

void busy_probe_begin(struct busy_probe *probe, const struct thread *thread);

/* Returns whether this call has made the evidence enough, which happens once at most. */
bool busy_probe_end(const struct busy_probe *probe, const struct thread *thread, int64_t stalled_ns,
                    struct busy_evidence *evidence);
