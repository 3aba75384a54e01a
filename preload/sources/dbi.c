/* Exact counts from the counting engine. */
#include "preload/dbi/dbi.h"
#include "common/base/text.h"
#include "preload/sources/source.h"

static enum source_readiness start(const struct source_request *request,
                                   struct process_info *process, struct source_verdict *verdict)
{
#if DBI_SUPPORTED
    enum source_readiness readiness = dbi_start(request, &process->events, &verdict->obstacle);
#else
    (void)request;
    enum source_readiness readiness = SOURCE_UNAVAILABLE;
    verdict->obstacle = "the counting engine needs an x86-64 CPU; --backend clock gives times";
#endif
    if (readiness == SOURCE_READY) {
        process->events.pass_count = 2; /* the second is native, for the times */
        text_copy(process->source_reason, sizeof(process->source_reason), "exact FLOPs and bytes");
    }
    return readiness;
}

const struct source dbi_source = {
    .name = "dbi",
    .boundary_cost_ps = 55000,
    .start = start,
#if DBI_SUPPORTED
    .read = dbi_read,
    .peek = dbi_peek,
    .thread_open = dbi_thread_open,
    .thread_close = dbi_thread_close,
    .set_in_region = dbi_set_in_region,
    .handover_since = dbi_handover_since,
#endif
};
