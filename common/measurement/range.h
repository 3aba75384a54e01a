/* What is known of a number. Both ends are equal if that is the number itself, and NaN if nothing.
 */
#pragma once

#include <stdbool.h>

struct value_range {
    double least, most;
};

static inline bool range_is_wide(struct value_range range)
{
    return range.least < range.most;
}

static inline struct value_range range_times(struct value_range range, double factor)
{
    return (struct value_range){ range.least * factor, range.most * factor };
}
