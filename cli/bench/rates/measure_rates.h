/* Measures the machine's rates. */
#pragma once

#include "cli/bench/rates/probe.h"

struct rate_session {
    struct runner *runner;
    const struct topology *topology;
    struct probes *probes; /* those that run */
    uint64_t memory_bytes; /* that the process may use */
    double seconds_per_measurement;
};

/* How often rates_finish calls progress_step. */
enum { RATE_STEPS = 3 };

/* Both form teams of their own, and return 0 or the runner's -errno. */

/* Times the core's probes for a first round. A neighbour on the same core can stay busy for
 * seconds, so the longer before rates_finish this is called, the better. */
int rates_begin(const struct rate_session *session);

/* A failure leaves `rates` unchanged. */
int rates_finish(const struct rate_session *session, struct machine_rates *rates);
