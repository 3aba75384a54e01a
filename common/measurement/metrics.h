/* The optional metrics, from the bytes that missed each cache level. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum metric { METRIC_CACHE_LINE_UTILIZATION, METRIC_CACHE_RESIDENCY, METRIC_COUNT };

/* In the order of the enum, which is sorted. The names are NULL-terminated. */
extern const char *const metric_names[], *const metric_descriptions[];

enum { CACHE_LEVELS = 3 };

struct cache_traffic {
    /* How many levels, from L1 on, had their misses counted. */
    unsigned levels;
    double l1_miss_bytes;
    /* By the level that served them. served[levels] is everything beyond the counted ones. */
    double served[CACHE_LEVELS + 1];
};

/* Misses include prefetches, so each level is held to what missed the one above it. */
struct cache_traffic cache_traffic_from_misses(double bytes, const double miss_bytes[CACHE_LEVELS],
                                               unsigned levels);

/* The sum knows as many levels as the lesser of the two. */
void cache_traffic_add(struct cache_traffic *sum, const struct cache_traffic *part);

bool cache_traffic_gives(const struct cache_traffic *traffic, enum metric metric);

/* l1, l2, then l3plus, or l3 and dram. `index` is at most `levels`. */
const char *cache_traffic_bucket(const struct cache_traffic *traffic, unsigned index);
