/* The names that people read, from the labels that records have. */
#pragma once

#include "common/points/point.h"

#define WHOLE_RUN_NAME "(whole run)"

/* Sets each point's name, which is its label without the application's name and so means the same
 * in any run, and its short name. Returns 0 or -ENOMEM. */
int points_name(struct points *points, const char *app_name);

/* What a plot or a narrow column calls it, without the line of a loop. A C++ function keeps its
 * class and its own name, and gets more where another of the points would read the same. Borrowed.
 */
static inline const char *point_short_name(const struct point *point)
{
    return point->short_name ?: point->name;
}

/* The same with the line of a loop. The caller frees it; NULL when out of memory. */
char *point_title(const struct point *point);

/* "void ns::Grid<float>::relax(int) const" becomes "Grid<…>::relax". The body of an OpenMP
 * construct is named by `source`, its file:line, or by its number if that is empty. The caller
 * frees it; NULL when out of memory. */
char *function_short_name(const char *function, const char *source);
