/* Which of the ranks that a launcher started have not been heard of. */
#pragma once

#include "common/run/run.h"

enum { MISSING_RANKS_TEXT_SIZE = 256 };

/* Returns how many are missing from the first pass, and names them in `list`: "2, 4-7 of 8". */
uint32_t run_find_missing_ranks(const struct run *run, char list[MISSING_RANKS_TEXT_SIZE]);
