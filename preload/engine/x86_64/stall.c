/* How the engine keeps its own time out of a thread's, and whom it tells of that. */
#include "preload/engine/x86_64/engine.h"

const struct engine_listener *engine_listener;

void engine_discount_stall(struct engine *engine, uint64_t duration_ns)
{
    if (duration_ns >= LONG_STALL_NS)
        engine->stalled_off_cpu_ns += engine_listener->after_long_stall(duration_ns);
}

void engine_stall(struct engine *engine, uint64_t duration_ns)
{
    engine->stalled_ns += duration_ns;
    engine_discount_stall(engine, duration_ns);
}
