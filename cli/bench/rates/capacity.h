/* How much a cache holds for one thread, from the time that reading a line takes at several sizes.
 */
#pragma once

#include "cli/bench/machine/topology.h"

enum { CAPACITY_SIZES = 9 };

struct capacity_curve {
    size_t count;
    uint64_t bytes[CAPACITY_SIZES]; /* falling, from the reported size on */
    double line_s[CAPACITY_SIZES];
};

/* The sizes of a cache's curve. It has none if the cache is too near in size to the one inside. */
struct capacity_curve capacity_curve_plan(const struct topology *topology, enum roof_level level);

/* The least time, which is that of the cache itself. NaN for an empty curve. */
double capacity_curve_hit_s(const struct capacity_curve *curve);

/* The size at which a quarter of the lines miss, if a miss takes `miss_s`; at most the reported
 * one. NaN if a miss is hardly slower than a hit. */
double capacity_curve_bytes(const struct capacity_curve *curve, double miss_s);
