/* The FLOPs and bytes of a function's lines. The engine counts them for each loop, and for the code
 * outside loops. Each of those sums goes to the lines of its instructions. */
#pragma once

#include "common/analysis/hot_spots.h"
#include "common/listing/disassembly.h"
#include "common/run/run.h"

struct line_work {
    char *line; /* file:line; owned */
    double flops, bytes;
    /* False if every instruction ran once in each iteration, so that these are counts. */
    bool is_apportioned;
};

/* A line can be there several times. Zeroed when empty. */
struct line_works {
    struct line_work *items;
    size_t count;
};

/* What the engine counted in one loop, or outside all loops. */
struct site_work {
    uint32_t function, loop; /* as in struct site */
    double flops, bytes;
    /* Only threads that were sampled there tell their iterations. These are theirs. */
    double iterations, iterated_flops, iterated_bytes;
};

/* `code` starts at the function that all of the sites are in. Returns 0 or -ENOMEM. */
int line_works_add(const struct disassembly *code, const struct site_work *sites, size_t site_count,
                   const struct hot_spots *spots, struct line_works *works);

/* Does that for each of the function's parts. It finds none without counts, objdump or lines.
 * Returns 0 or -ENOMEM; either way the caller clears them. */
int line_works_find(const struct run *run, const struct code_place *function,
                    const struct hot_spots *spots, struct line_works *works);

void line_works_clear(struct line_works *works);
