/* Two models of L1 that follow every line. One picks a line's set by its address, as the hardware
 * does, and the other by a hash. What only the first misses is a conflict. */
#pragma once

#include "preload/observer/code.h"

enum { HARDWARE_SETS = 64, HARDWARE_WAYS_MAX = 32, HASHED_WAYS = 8 };

struct resident_line {
    uint64_t used_bytes;  /* a bit for each */
    instruction_id owner; /* that brought it */
    bool is_regular;      /* by a sequential or strided miss */
};

struct first_level {
    uint32_t hardware_ways, hashed_sets;
    /* A use is the number of an access. Lines are known by the low bits of their number. */
    uint32_t hardware_lines[HARDWARE_SETS][HARDWARE_WAYS_MAX];
    uint32_t hashed_lines[HARDWARE_SETS * HARDWARE_WAYS_MAX];
    uint32_t last_uses[HARDWARE_SETS * HARDWARE_WAYS_MAX];
    struct resident_line residents[HARDWARE_SETS * HARDWARE_WAYS_MAX];
};

void first_level_reset(struct first_level *cache, uint64_t size_bytes);

bool first_level_hardware_hits(struct first_level *cache, uint32_t line);

/* The rest is for the hashed model. `use` starts at 1 and rises. */

/* Sets whether it hit. After a miss, the result still describes the line that made room. */
struct resident_line *first_level_touch(struct first_level *cache, uint32_t line, uint32_t use,
                                        bool *hits);

/* 0 if the line is not there. */
uint32_t first_level_last_use(const struct first_level *cache, uint32_t line);
