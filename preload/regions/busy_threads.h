/* Notices work that a region may have handed over in a way that no hook sees: while it is open,
 * threads burn CPU time which are in no region, team or pool. Taking CPU times needs system calls,
 * so only some calls of a region are probed. */
#pragma once

#include "preload/threads/thread.h"

void busy_probe_begin(struct busy_probe *probe, const struct thread *thread);

/* Returns whether this call has made the evidence enough, which happens once at most. */
bool busy_probe_end(const struct busy_probe *probe, const struct thread *thread, int64_t stalled_ns,
                    struct busy_evidence *evidence);

/* Whether child processes, whose work no region holds, have used much CPU time during the probed
 * calls. True once at most. */
bool busy_evidence_shows_children(struct busy_evidence *evidence);
