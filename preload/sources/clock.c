/* Times and calls alone. */
#include "preload/sources/source.h"

static enum source_readiness start(struct event_set *events, const char **obstacle)
{
    (void)events;
    (void)obstacle;
    return SOURCE_READY;
}

static void read_clock(void *counters, uint64_t now_ns, struct reading *reading)
{
    (void)counters;
    *reading = (struct reading){ .time_ns = now_ns };
}

const struct source clock_source = {
    .name = "clock",
    .strength = "times and calls only, at native speed",
    .boundary_cost_ps = 35000,
    .start = start,
    .read = read_clock,
    .peek = read_clock,
};
