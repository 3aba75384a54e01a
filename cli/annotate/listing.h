/* The listings of carm annotate. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/analysis/analysis.h"
#include "common/analysis/hot_spots.h"

struct listing {
    const struct point *function;
    struct hot_spots spots;
    const struct analysis *loops; /* of the run's view by loop */
    time_t run_time;              /* when the run began */
};

/* Both return 0; -ENODATA, having printed nothing, if they have nothing to show; or another -errno.
 */
int listing_print_source(FILE *file, const struct listing *listing);
int listing_print_instructions(FILE *file, const struct listing *listing);

/* What follows is for those two. */

void listing_print_heading(FILE *file, const char *title);

/* `share` is of the function's time. `loop` is the file:line or address of one that ends there, or
 * NULL; its counts and findings are printed too. */
void listing_print_row(FILE *file, const struct listing *listing, double share, const char *loop,
                       const char *label, const char *text);

void listing_warn_if_changed(const struct listing *listing, const char *path);

/* Whether the point is one of the function's loops. */
bool listing_has_loop(const struct listing *listing, const struct point *point);
