/* Notices a region that is wrapped around parallel work instead of placed inside it: while it is
 * open, other threads burn CPU time and none of them is in a region. Taking CPU times needs system
 * calls, so only some calls of a region are probed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

struct cpu_times {
    int64_t own_ns, others_ns, others_user_ns;
};

/* Kept for each region of a thread. */
struct busy_evidence {
    uint64_t next_probe_ns; /* monotonic */
    struct cpu_times sum;
    uint32_t exact_probes;
};

/* Kept while a probed call is open. */
struct busy_probe {
    bool active;
    struct cpu_times start;
    uint64_t activity_of_others;
    uint64_t handover_mark;
};

void busy_probe_begin(struct busy_probe *probe, const struct thread *thread);

/* Returns true, once, when the evidence is enough. */
bool busy_probe_end(const struct busy_probe *probe, const struct thread *thread, int64_t stalled_ns,
                    struct busy_evidence *evidence);
