/* Gives a probe its data, and the counts that follow from the data's size. */
#pragma once

#include "cli/bench/rates/probe.h"

/* At the end of a thread's data is a page for the patterns, which need ordinary numbers to stay
 * there. Before it is a region for the walks of each level. The streams use the same memory, so
 * they must be done before the regions are linked. */
struct probe_data {
    uint64_t level_bytes[LEVEL_COUNT]; /* what a probe of each level uses; 0 if there is none */
};

uint64_t probe_data_total(const struct probe_data *data);

/* Fills in the rest of its request, and its operations. */
void probe_place(struct probe *probe, const struct probe_data *data);

/* The request that links the lines of a level's region, but for its function. */
struct timing_request probe_data_link_request(const struct probe_data *data, enum roof_level level);
