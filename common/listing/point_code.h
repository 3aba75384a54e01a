/* What stands behind a point of code, as JSON for the API and the HTML report: its callers, its
 * listing, or the libraries that it is made of. docs/api.md describes it. */
#pragma once

#include "common/listing/listing.h"
#include "common/points/call_tree.h"
#include "common/store/opened_run.h"

/* What serves all points of one run. It must not be copied. */
struct run_code {
    struct opened_run *run;
    const struct view *functions;
    struct analysis loops;
    struct listed_run listed;
    struct call_tree calls;
};

/* Borrows the run and the roofs. Returns 0, -ENODATA if the run has no stacks, or another -errno.
 * Either way the caller closes it. */
int run_code_open(struct opened_run *run, const struct roofs *roofs, struct run_code *code);
void run_code_close(struct run_code *code);

/* Whether the next two have anything to say of that point of the view. */
bool point_has_callers(const struct view *view, const struct point *point);
bool point_has_listing(const struct view *view, const struct point *point);

/* Both return NULL when out of memory. */
json_object *point_callers_to_json(const struct run_code *code, const struct view *view,
                                   const struct point *point);
json_object *point_listing_to_json(const struct run_code *code, const struct point *point,
                                   enum listing_text text);
