#pragma once

#include "cli/bench/plan/config.h"

/* Runs the benchmark, from reading the topology to writing the result files. Returns 0, or -errno
 * after logging; -EINTR if a signal stopped it, which interrupt_signal then names. */
int session_run(struct benchmark_config *config);
