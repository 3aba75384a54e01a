/* A kernel with one planted cause. Built with -DCURED, it does the same work with the cause
 * removed.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

void setup(void);
void kernel(void); /* takes at most about 50 ms */

/* Aligned to a line, and filled with numbers from 1 to 2. */
double *new_doubles(size_t count);

uint64_t next_random(void);

#ifdef __cplusplus
}
#endif

/* Keeps the compiler from merging or dropping passes over the data. */
#define END_OF_PASS() __asm__ volatile("" ::: "memory")
