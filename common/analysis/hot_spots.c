#include "common/analysis/hot_spots.h"

#include <errno.h>

#include "common/base/array.h"
#include "common/base/text.h"

static int compare_addresses(const void *left, const void *right)
{
    const struct hot_spot *a = left, *b = right;

    return COMPARE(a->address, b->address);
}

static bool is_in(const struct named_call *call, const struct code_place *function)
{
    return strcmp(call->function, function->function) == 0 &&
           strcmp(text_base_name(call->path), function->module) == 0;
}

/* Each sample goes to the innermost call of the function on its stack. */
static int gather(const struct call_graph *graph, const struct code_place *function,
                  bool with_callees, struct hot_spots *spots)
{
    uint64_t *below = calloc(graph->count + 1, sizeof(*below));
    int result = below ? 0 : -ENOMEM;

    for (size_t i = graph->count; result == 0 && i-- > 0;) {
        const struct named_call *call = &graph->calls[i];
        uint64_t samples = call->samples + below[i];

        if (samples > 0 && is_in(call, function)) {
            const struct hot_spot spot = { call->address, call->line, (double)samples,
                                           (double)call->samples };

            result = ARRAY_APPEND(spots->items, spots->count, spot);
            spots->samples += samples;
            spots->path = call->path;
        } else if (with_callees && call->caller != NO_CALLER) {
            below[call->caller] += samples;
        }
    }
    free(below);
    return result;
}

/* The address of a call is inside its instruction, where a disassembler must not start. */
static uint32_t find_first_instruction(const struct run *run, const struct code_place *function,
                                       const struct hot_spot *first)
{
    uint32_t start = 0;
    struct site site;

    for (size_t i = 0; first->own_share == 0 && i < run->row_count; i++) {
        const struct run_row *row = run->rows[i];

        if (row->place && code_place_is_in(row->place, function) &&
            site_parse(row->row.name, &site) && site.function <= first->address &&
            site.function > start)
            start = site.function;
    }
    if (start)
        return start;
    return first->own_share > 0 ? first->address : first->address + 1;
}

int hot_spots_find(const struct run *run, const struct code_place *function, bool with_callees,
                   struct hot_spots *spots)
{
    size_t kept = 0;

    *spots = (struct hot_spots){ 0 };
    int result = gather(&run->call_graph, function, with_callees, spots);
    if (result || spots->count == 0)
        return result;
    qsort(spots->items, spots->count, sizeof(*spots->items), compare_addresses);
    for (size_t i = 0; i < spots->count; i++) {
        struct hot_spot spot = spots->items[i];

        spot.share /= (double)spots->samples;
        spot.own_share /= (double)spots->samples;
        if (kept && spots->items[kept - 1].address == spot.address) {
            spots->items[kept - 1].share += spot.share;
            spots->items[kept - 1].own_share += spot.own_share;
        } else {
            spots->items[kept++] = spot;
        }
    }
    spots->count = kept;
    spots->first_instruction = find_first_instruction(run, function, spots->items);
    return 0;
}
