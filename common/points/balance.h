/* How evenly the threads shared a point's work. */
#pragma once

#include "common/run/run.h"

/* A zeroed one says nothing. An imbalance is the largest thread's part over the mean, less 1. */
struct balance {
    uint32_t threads;                      /* that shared the work at one time, over all hosts */
    double work_imbalance, time_imbalance; /* of FLOPs and of seconds; NaN when not known */
};

/* What each thread did for one point. Zeroed at the start; the caller frees the items. */
struct thread_shares {
    struct thread_share *items;
    size_t count;
    bool are_regions;
};

/* Returns 0 or -ENOMEM. */
int thread_shares_add(struct thread_shares *shares, const struct run_row *row, double flops);

/* Sets the balance of a point that kept `busy_threads` busy. Reorders the shares. Returns 0 or
 * -ENOMEM. */
int thread_shares_weigh(struct thread_shares *shares, double busy_threads, bool has_flops,
                        struct balance *balance);
