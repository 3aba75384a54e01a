#include "common/analysis/hot_spots.h"

#include <errno.h>

#include "common/base/array.h"
#include "common/base/text.h"

static int compare_addresses(const void *left, const void *right)
{
    const struct hot_spot *a = left, *b = right;

    return COMPARE(a->address, b->address);
}

int hot_spots_find(const struct call_graph *graph, const char *function, const char *module,
                   struct hot_spots *spots)
{
    size_t kept = 0;

    *spots = (struct hot_spots){ 0 };
    for (const struct named_call *call = graph->calls; call < graph->calls + graph->count; call++) {
        const struct hot_spot spot = { call->address, call->line, (double)call->samples };

        if (!call->samples || strcmp(call->function, function) != 0 ||
            strcmp(text_base_name(call->path), module) != 0)
            continue;
        if (ARRAY_APPEND(spots->items, spots->count, spot))
            return -ENOMEM;
        spots->samples += call->samples;
        spots->path = call->path;
    }
    if (spots->count)
        qsort(spots->items, spots->count, sizeof(*spots->items), compare_addresses);
    for (size_t i = 0; i < spots->count; i++) {
        struct hot_spot spot = spots->items[i];

        spot.share /= (double)spots->samples;
        if (kept && spots->items[kept - 1].address == spot.address)
            spots->items[kept - 1].share += spot.share;
        else
            spots->items[kept++] = spot;
    }
    spots->count = kept;
    return 0;
}
