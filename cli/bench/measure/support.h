/* Gives measurements their code, and finds out which of them the toolchain and the CPU can run.
 * Each function returns 0, or -errno after logging. */
#pragma once

#include "cli/bench/plan/config.h"
#include "cli/bench/plan/measurement.h"
#include "cli/bench/process/program.h"
#include "cli/bench/process/runner.h"

/* Adds the clock, a probe of each ISA and the measurements' kernels to an empty program. */
int support_generate(struct program *program, const struct family_patterns *family,
                     struct measurements *measurements, size_t probes[ISA_COUNT]);

/* Removes the measurements that cannot run, and sets the width and blocks of the others. An ISA
 * that was asked for by name and cannot run is an error. */
int support_probe(struct runner *runner, const struct program *program,
                  const struct benchmark_config *config, const size_t probes[ISA_COUNT],
                  struct measurements *measurements);
