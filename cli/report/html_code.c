#include "cli/report/html_code.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/files/jsonl.h"

/* Of the run's time. Each listing adds to the file, and takes a call of objdump. */
#define LISTED_SHARE_MIN 0.005

enum { LISTINGS_MAX = 100 };

static bool has_text(json_object *listing)
{
    json_object *parts = json_object_object_get(listing, "parts");

    for (size_t i = 0; i < json_get_length(parts); i++) {
        json_object *rows = json_object_object_get(json_object_array_get_idx(parts, i), "rows");

        if (json_get_length(rows) && json_get_text(json_object_array_get_idx(rows, 0), "text"))
            return true;
    }
    return false;
}

static int put_listing(struct html_code *code, const struct point *point, json_object *object)
{
    char *key = text_format("%s %s %s", point->includes_callees ? "inclusive" : "own",
                            point->place.module, point->place.function);

    if (!key)
        return -ENOMEM;
    json_object *listing = json_object_object_get(code->listings, key);
    if (!listing && json_object_object_length(code->listings) < LISTINGS_MAX) {
        listing =
            json_put(code->listings, key, point_listing_to_json(&code->code, point, code->text));
        code->has_text |= has_text(listing);
    }
    if (listing)
        json_put_text(object, "listing", key);
    free(key);
    return 0;
}

int html_code_put(struct html_code *code, const struct report *report, json_object *points)
{
    const struct view *view = report->analysis.view;

    for (size_t i = 0; i < report->ranking.count; i++) {
        const struct analysed_point *analysed = &report->ranking.items[i];
        json_object *object = json_object_array_get_idx(points, i);

        if (analysed->share < LISTED_SHARE_MIN)
            continue;
        if (point_has_callers(view, analysed->point))
            json_put(object, "callers", point_callers_to_json(&code->code, view, analysed->point));
        if (point_has_listing(view, analysed->point) && put_listing(code, analysed->point, object))
            return -ENOMEM;
    }
    return 0;
}
