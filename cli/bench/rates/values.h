/* Turns the probes' timings into rates, and judges those. */
#pragma once

#include "cli/bench/rates/probe.h"

/* Seconds for one of its operations. It needs a visit. */
double probe_seconds(const struct probe *probe);

/* As timing_doubt. */
bool probe_doubt(const struct probe *probe, char doubt[DOUBT_SIZE]);

/* Sets the value and the doubt of each rate whose probes have been timed. */
void rates_from_probes(const struct probes *probes, struct machine_rates *rates);
