#include "preload/engine/events.h"

#include <stdio.h>

void cost_describe_events(struct event_set *set)
{
    static const char *const width_names[WIDTH_COUNT] = { "scalar", "128", "256", "512" };
    struct event *events = set->events;

    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
        for (enum width width = 0; width < WIDTH_COUNT; width++) {
            struct event *event = &events[COST_FLOPS(precision, width)];

            *event = (struct event){ .role = EVENT_FLOPS,
                                     .weight = 1,
                                     .precision_bits = lane_bits(precision),
                                     .width_bits = width_bits(precision, width) };
            snprintf(event->name, sizeof(event->name), "flops_f%u_%s", lane_bits(precision),
                     width_names[width]);
        }
    }
    events[COST_FLOPS_X87] =
        (struct event){ "flops_x87", EVENT_FLOPS, 1, .precision_bits = 80, .width_bits = 80 };
    events[COST_BYTES_LOADED] = (struct event){ "bytes_loaded", EVENT_BYTES_LOADED, .weight = 1 };
    events[COST_BYTES_STORED] = (struct event){ "bytes_stored", EVENT_BYTES_STORED, .weight = 1 };
    events[COST_UNPRICED] =
        (struct event){ "unpriced_instructions", EVENT_UNPRICED_INSTRUCTIONS, .weight = 1 };
    events[COST_FUSED_FLOPS] = (struct event){ "fused_flops", EVENT_FUSED_FLOPS, .weight = 1 };
    set->count = COST_EVENT_COUNT;
}
