/* The loops that a point's time went to, with their evidence summed over its threads. The code of a
 * function outside its loops counts as one. */
#pragma once

#include "common/run/run.h"

struct point_loop {
    struct code_place place; /* owned */
    double seconds;          /* of its own work, on all threads together */
    double bytes;
    uint32_t precision_bits; /* of most of its FLOPs */
    struct site_evidence evidence;
};

/* Those that take longest come first, and the least are left out. Zeroed when there are none. */
struct point_loops {
    struct point_loop *items;
    size_t count;
    double seconds, bytes; /* of all of the point's code on the same threads */
    uint64_t instructions; /* likewise */
    char main_wait[48];    /* the function that has most of its waiting, if one does */
};

/* Whether the process of a row of the first pass can have sent evidence. */
bool row_may_have_evidence(const struct run_row *row);

/* The time of a row that was neither waiting nor the kernel's. */
double row_own_seconds(const struct run_row *row);

/* `rows` are all code rows of a point that may have evidence, and are reordered. They are sampled,
 * and perhaps in another pass than the times, so they are scaled to `own_seconds`. Returns 0 or
 * -ENOMEM; either way the caller clears the loops. */
int point_loops_make(const struct run_row **rows, size_t count, double own_seconds,
                     struct point_loops *loops);

void point_loops_clear(struct point_loops *loops);

/* A code row, beside each row of a region that it ran in; or beside itself, if `by_region` is
 * false. */
struct owned_code {
    const struct run_row *owner, *code;
};

/* For all of the run's code rows that may have evidence. Returns 0 or -ENOMEM; the caller frees the
 * list. */
int list_owned_code(const struct run *run, bool by_region, struct owned_code **list, size_t *count);
