/* Sums of the bursts that a filter keeps. */
#pragma once

#include "common/paraver/placement.h"
#include "common/paraver/query/index.h"

struct prv_group {
    const char *label; /* borrowed from a legend; NULL for the sum of all */
    uint32_t bursts;
    double ns, flops, bytes; /* over all threads */
};

struct prv_groups {
    struct prv_group all;
    /* One for each legend entry, in its order; some may be empty. */
    struct prv_group by_roof[PRV_ABOVE_L1];
    struct prv_group *by_label; /* for the caller to free */
    size_t label_count;         /* 0 unless the index has a window of codes */
};

/* `roofline` may be NULL. Returns 0 or -ENOMEM. */
int prv_index_groups(const struct prv_index *index, const struct prv_filter *filter,
                     const struct prv_roofline *roofline, struct prv_groups *groups);
