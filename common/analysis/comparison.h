/* What changed between two runs, point by point. Pure functions. */
#pragma once

#include "common/points/view.h"
#include "common/store/stored_runs.h"

/* Both runs' views must be of one aggregation. Everything is borrowed, by the comparison too. */
struct compared_run {
    const struct stored_run *run;
    const struct view *view;
};

enum quantity {
    QUANTITY_SECONDS,
    QUANTITY_FLOPS,
    QUANTITY_BYTES,
    QUANTITY_INTENSITY,
    QUANTITY_COUNT
};

/* As the JSON form spells them. */
extern const char *const quantity_names[QUANTITY_COUNT];

/* One run's part in a change. Points that share a label are added up. */
struct side {
    bool is_present;
    size_t index;                  /* of its first point */
    double values[QUANTITY_COUNT]; /* NaN when not known */
    double flops_per_second;
    uint32_t quality;
};

struct change {
    const char *name; /* the label, without the application's name */
    struct side base, next;
};

struct comparison {
    struct compared_run base, next;
    struct change total;
    struct change *changes; /* the largest change in time first */
    size_t count;
    struct warnings warnings; /* why the runs may not be comparable */
};

/* Returns 0 or -ENOMEM; either way the caller calls comparison_clear. */
int comparison_make(struct compared_run base, struct compared_run next,
                    struct comparison *comparison);

void comparison_clear(struct comparison *comparison);

/* Whether each run is one point, so that the only change repeats the total. */
bool comparison_is_of_wholes(const struct comparison *comparison);

/* The new value over the old, less 1. Infinite if it rose from 0; NaN unless both are known. */
double change_growth(const struct change *change, enum quantity quantity);

/* "kept", "added" or "removed". */
const char *change_status(const struct change *change);
