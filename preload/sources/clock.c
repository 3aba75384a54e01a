/* Times and calls alone. */
#include "common/base/text.h"
#include "preload/sources/source.h"

static enum source_readiness start(const struct source_request *request,
                                   struct process_info *process, struct source_verdict *verdict)
{
    (void)request;
    (void)verdict;
    text_copy(process->source_reason, sizeof(process->source_reason), "times and calls only");
    return SOURCE_READY;
}

static void read_clock(void *counters, uint64_t now_ns, struct reading *reading)
{
    (void)counters;
    *reading = (struct reading){ .time_ns = now_ns };
}

const struct source clock_source = {
    .name = "clock",
    .boundary_cost_ps = 35000,
    .start = start,
    .read = read_clock,
    .peek = read_clock,
};
