/* Finds the blocks of a function in which a thread spins while it waits for another. */
#pragma once

#include "preload/code/loops.h"

/* After loops_find, for a function that ends at `end`: sets `spin` in each such block. */
void spins_find(struct loop_finder *finder, uintptr_t end);
