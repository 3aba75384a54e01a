/* Exact counts from the counting engine. */
#include "preload/dbi/dbi.h"
#include "preload/sources/source.h"

#if !DBI_SUPPORTED
static enum source_readiness dbi_start(struct event_set *events, const char **obstacle)
{
    (void)events;
    *obstacle = "the counting engine needs an x86-64 CPU; --backend clock gives times";
    return SOURCE_UNAVAILABLE;
}
#endif

const struct source dbi_source = {
    .name = "dbi",
    .strength = "exact FLOPs and bytes, with no hardware counters needed",
    .boundary_cost_ps = 55000,
    .start = dbi_start,
#if DBI_SUPPORTED
    .read = dbi_read,
    .peek = dbi_peek,
    .thread_open = dbi_thread_open,
    .thread_close = dbi_thread_close,
    .set_in_region = dbi_set_in_region,
    .handover_since = dbi_handover_since,
#endif
};
