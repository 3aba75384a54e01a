/* Points for functions and loops, from a run's code rows. Their counts are exact, and their times
 * are sampled. */
#pragma once

#include "common/model/passes.h"
#include "common/model/point.h"

/* On a point's slowest thread. With fewer, its time would be a guess. */
enum { CODE_SAMPLES_MIN = 10 };

#define REMAINDER_NAME "(other)"

/* The last point is the remainder: all that `global` has beyond the others, with the time that the
 * program slept or could not be sampled. Returns 0 or -ENOMEM. */
int code_points_make(const struct samples *samples, const struct point *global, bool by_loop,
                     const char *app_name, struct points *points);
