/* The callers and the source of an HTML report's points. */
#pragma once

#include "cli/report/formats.h"
#include "common/listing/point_code.h"

/* The listings of a report, which the points of several views share. */
struct html_code {
    struct run_code code;
    enum listing_text text;
    json_object *listings; /* borrowed; by a key that its points have */
    bool has_text;
};

/* `points` is the JSON of the report's ranked points. Those with a notable share of the time get
 * their `callers` and the key of their `listing`. Returns 0 or -ENOMEM. */
int html_code_put(struct html_code *code, const struct report *report, json_object *points);
