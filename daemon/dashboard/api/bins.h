/* Thins a run to as many points as a browser draws quickly. */
#pragma once

#include "common/points/aggregate.h"

enum { POINTS_SHOWN_MAX = 5000 };

/* In FLOP/B and FLOP/s. A NaN bound excludes nothing. */
struct plot_window {
    double x_min, x_max, y_min, y_max;
};

/* For each point, how many it stands for; 0 if it is not shown. The points in the window are put on
 * the finest logarithmic grid that fits, where the longest-running point stands for its cell; so a
 * point that lies apart stands for itself, as do the four extremes. The caller frees the array.
 * NULL when out of memory. */
uint32_t *points_bin(const struct points *points, const struct plot_window *window);
