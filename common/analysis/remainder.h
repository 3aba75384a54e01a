/* What "(other)" is made of, by library. */
#pragma once

#include "common/points/call_tree.h"
#include "common/points/view.h"

struct remainder_part {
    const char *name; /* borrowed from the library's point */
    struct call_totals totals;
};

enum { REMAINDER_PARTS_MAX = 12 };

/* The longest first. Files that took too little time for a point of their own are left out. */
struct remainder {
    struct remainder_part parts[REMAINDER_PARTS_MAX];
    size_t count;
};

/* Whether it is the "(other)" of a view by function or loop. */
bool point_is_remainder(const struct view *view, const struct point *point);

/* Takes the points of a view by function or loop from those of the view by library. */
struct remainder remainder_by_library(const struct points *shown, const struct points *libraries);
