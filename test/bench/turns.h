/* Compares two pieces of work by timing them in short turns, so that a machine that changes speed
 * affects both alike. */
#pragma once

#include <stdio.h>

#include "common/base/array.h"
#include "common/base/clock.h"

enum { TURNS = 60 };

static inline int compare_ratios(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* Prints the name, then the median and the quartiles of the turns' ratios. */
static inline void print_ratios(const char *name, double ratios[TURNS])
{
    qsort(ratios, TURNS, sizeof(ratios[0]), compare_ratios);
    printf("%s %.2f %.2f %.2f\n", name, ratios[TURNS / 2], ratios[TURNS / 4],
           ratios[3 * TURNS / 4]);
}
