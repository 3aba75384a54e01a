#include "common/analysis/remainder.h"

#include <string.h>

#include "common/points/code_points.h"

/* What rounding leaves of a library whose functions all have points. */
#define NEGLIGIBLE_SHARE 1e-6

bool point_is_remainder(const struct view *view, const struct point *point)
{
    return (view->aggregation == AGGREGATE_FUNCTION || view->aggregation == AGGREGATE_LOOP) &&
           !point->place.function && strcmp(point->name, REMAINDER_NAME) == 0;
}

static struct call_totals left_of(const struct point *library, const struct points *shown)
{
    struct call_totals left = call_totals_of(library, 1);

    for (size_t i = 0; i < shown->count; i++) {
        const struct code_place *place = &shown->items[i].place;

        if (place->function && strcmp(code_place_library(place), library->place.function) == 0)
            call_totals_add(&left, call_totals_of(&shown->items[i], -1));
    }
    return left;
}

struct remainder remainder_by_library(const struct points *shown, const struct points *libraries)
{
    struct remainder remainder = { 0 };

    for (size_t i = 0; i < libraries->count; i++) {
        const struct point *library = &libraries->items[i];

        if (!library->place.function)
            continue;
        const struct remainder_part part = { library->place.function, left_of(library, shown) };
        if (part.totals.seconds <= NEGLIGIBLE_SHARE * library->runtime_s)
            continue;
        size_t place = remainder.count;
        if (remainder.count < REMAINDER_PARTS_MAX)
            remainder.count++;
        for (; place > 0 && remainder.parts[place - 1].totals.seconds < part.totals.seconds;
             place--) {
            if (place < REMAINDER_PARTS_MAX)
                remainder.parts[place] = remainder.parts[place - 1];
        }
        if (place < REMAINDER_PARTS_MAX)
            remainder.parts[place] = part;
    }
    return remainder;
}
