/* How evenly threads or ranks share some amount. */
#pragma once

#include <math.h>

/* A zeroed one is empty. */
struct spread {
    double largest, sum, count;
};

static inline void spread_add(struct spread *spread, double amount)
{
    spread->largest = fmax(spread->largest, amount);
    spread->sum += amount;
    spread->count++;
}

/* The largest part over the mean, less 1. NaN if there is nothing to share. */
static inline double spread_imbalance(const struct spread *spread)
{
    return spread->sum > 0 ? fmax(spread->largest * spread->count / spread->sum - 1, 0) : NAN;
}
