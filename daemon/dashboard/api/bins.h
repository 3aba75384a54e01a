/* Thins a run to as many marks as a browser draws quickly. */
#pragma once

#include "common/analysis/mark.h"

enum { MARKS_SHOWN_MAX = 5000 };

/* In FLOP/B and FLOP/s. A NaN bound excludes nothing. */
struct window {
    double x_min, x_max, y_min, y_max;
};

/* For each mark, how many it stands for; 0 if it is not shown. The marks in the window are put on
 * the finest logarithmic grid that fits, where the longest-running mark stands for its cell; so a
 * mark that lies apart stands for itself, as do the four extremes. The caller frees the array. NULL
 * when out of memory. */
uint32_t *marks_bin(const struct marks *marks, const struct window *window);
