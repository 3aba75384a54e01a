/* Reuse distances: how many other lines were touched since a line's last use. A cache that drops
 * the least recently used line hits exactly when that is less than it holds, so one pass serves
 * caches of every size. Old uses are kept coarsely, and a distance is right to about a tenth. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { REUSE_WAYS = 8, REUSE_SETS_MAX = 1 << 14, REUSE_AGES_MAX = 256 };

#define NEVER_USED UINT32_MAX

struct reuse_line {
    uint32_t hash;
    uint32_t age : 30;  /* 0 for an empty place */
    uint32_t flags : 2; /* the caller's; 0 in a new line */
};

struct reuse_model {
    uint32_t set_count;
    uint32_t footprint; /* all lines that it has seen */
    uint32_t group_count;
    /* Lines by the age of their last use, the oldest first. A group reaches to the next one. */
    struct age_group {
        uint32_t first_age, lines;
    } groups[REUSE_AGES_MAX];
    struct reuse_line lines[REUSE_SETS_MAX * REUSE_WAYS];
};

/* Empties it. It remembers about `line_count` lines, and touches no more memory than those need. */
void reuse_reset(struct reuse_model *model, size_t line_count);

/* Uses the followed line of that hash. Sets the distance in followed lines, or to NEVER_USED. The
 * result is valid until the next call. */
struct reuse_line *reuse_touch(struct reuse_model *model, uint32_t hash, uint32_t *distance);
