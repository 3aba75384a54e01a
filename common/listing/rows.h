/* What a listing is made of. */
#pragma once

#include "common/analysis/hot_spots.h"
#include "common/points/point.h"

/* A line of source, or an instruction. */
struct listing_row {
    uint64_t number;  /* or address */
    char *text;       /* owned; NULL if its file was not read */
    const char *line; /* of an instruction that was sampled: file:line; else NULL */
    bool follows_gap;
    double share;             /* of the function's time */
    double flops, bytes;      /* of a line; 0 if it has none, or if they are not known */
    bool is_apportioned;      /* those two */
    const struct point *loop; /* that it repeats or leaves, or NULL */
};

/* The rows from one file. */
struct listing_part {
    char *path; /* owned */
    bool has_instructions;
    bool has_changed; /* since the run */
    int error;        /* with which reading it failed, or 0 */
    double share;
    struct listing_row *rows;
    size_t row_count;
};

/* What is known of the function that is listed. */
struct listed_code {
    const struct code_place *place;
    struct hot_spots spots;
    const struct points *loops; /* of the whole run */
};

/* The function's loop at that file:line or address, or NULL. */
const struct point *listed_code_find_loop(const struct listed_code *code, const char *loop);

/* Takes over the row's text. Returns 0 or -ENOMEM. */
int listing_part_append(struct listing_part *part, struct listing_row row);

void listing_part_clear(struct listing_part *part);
