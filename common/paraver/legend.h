/* The labels and colours of a window's codes. */
#pragma once

#include "common/paraver/messages.h"

struct prv_legend_entry {
    double first, last; /* codes, both included */
    char *label;
    uint32_t color; /* 0xRRGGBB */
};

/* A zeroed one is empty. */
struct prv_legend {
    struct prv_legend_entry *entries; /* in order of code, without overlaps */
    size_t count;
};

void prv_legend_clear(struct prv_legend *legend);

/* Borrowed; NULL if no entry has that code, which may be NaN. */
const struct prv_legend_entry *prv_legend_find(const struct prv_legend *legend, double code);

/* X.legend.csv for X.csv. The caller frees it; NULL without memory. */
char *prv_legend_path(const char *window_path);
