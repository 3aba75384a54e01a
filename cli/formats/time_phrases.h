/* What a point's time was spent on, in words. */
#pragma once

#include "cli/formats/table.h"
#include "common/points/time_parts.h"

/* As in "80% waiting, 20% own work; measuring added an estimated 3.10 ms". The parts are left out
 * if nearly all of the time was work, and the overhead if it is NaN, so it can be empty. */
struct phrase phrase_for_time_parts(const double parts[TIME_PART_COUNT], double seconds,
                                    double overhead_s);

/* Whether the point's limit says all of that already, as for the time off the CPU. */
bool time_is_all_limit(const double parts[TIME_PART_COUNT], double seconds);

/* As in "1.2 s, 40% of the run". Empty if the time outside is NaN. */
struct phrase phrase_for_time_outside(double outside_s, double inside_s);
