/* Times and calls alone. */
#include "common/base/text.h"
#include "preload/sources/source.h"

static int start(UNUSED const struct source_request *request, struct process_info *process,
                 UNUSED struct source_diagnosis *diagnosis)
{
    text_copy(process->source_reason, sizeof(process->source_reason), "times and calls only");
    return 0;
}

static void read_clock(UNUSED void *counters, uint64_t now_ns, struct source_reading *reading)
{
    *reading = (struct source_reading){ .time_ns = now_ns, .events = no_events };
}

static const struct thread_counting counting = { .read = read_clock, .peek = read_clock };

const struct source clock_source = { "clock", start, &counting };
