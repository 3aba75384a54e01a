/* Rank and thread numbers that are the same from run to run. */
#pragma once

#include "common/run/run.h"

/* Numbers the ranks and threads of each pass, and reorders the run's rows.
 *
 * A process keeps the rank that MPI or its launcher gave it; the others that have rows follow in
 * the order they started. One that only started others gets none. A thread keeps its OpenMP number
 * unless another thread of the process had that number at the same time; the others take the free
 * numbers in the order of creation. Returns 0 or -ENOMEM. */
int run_label(struct run *run);
