/* Gives jobs their code, and finds out which of them the toolchain and the CPU can run.
 * Each function returns 0, or -1 after logging. */
#pragma once

#include "cli/bench/job.h"
#include "cli/bench/process/program.h"
#include "cli/bench/process/runner.h"
#include "cli/bench/request.h"

/* Adds the clock, a probe of each ISA and the jobs' kernels to an empty program. */
int support_generate(struct program *program, const struct family_patterns *family,
                     struct jobs *jobs, size_t probes[ISA_COUNT]);

/* Removes the jobs that cannot run, and sets the width and blocks of the others. An ISA that was
 * asked for by name and cannot run is an error. */
int support_probe(struct runner *runner, const struct program *program,
                  const struct request *request, const size_t probes[ISA_COUNT], struct jobs *jobs);
