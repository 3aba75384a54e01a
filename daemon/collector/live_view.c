#include "daemon/collector/live_view.h"

#include <stdlib.h>

#include "common/base/clock.h"

enum { MARKS_KEPT_NS_PER_ROW = 10000 };

uint32_t live_run_possible_modes(struct live_run *live)
{
    const struct samples none = { .run = live->is_finishing ? NULL : &live->run };
    uint32_t modes = 0;

    if (!live->is_finishing)
        run_keep_only_regions_if_any(&live->run);
    for (enum aggregation mode = 0; mode < AGGREGATION_COUNT; mode++)
        modes |= (uint32_t)aggregation_is_possible(&none, mode) << mode;
    return modes;
}

struct marks *live_run_kept_marks(struct live_run *live, enum aggregation mode)
{
    uint64_t now_ns = monotonic_ns();

    if (mode != live->view.mode || (now_ns >= live->view.expiry_ns && !live->is_finishing))
        marks_free(&live->view.marks);
    if (!live->view.marks.items) {
        live->view.mode = mode;
        live->view.expiry_ns = now_ns + live->run.row_count * MARKS_KEPT_NS_PER_ROW;
    }
    return &live->view.marks;
}

void live_run_extend_timeline(struct live_run *live)
{
    struct samples samples;
    struct marks regions = { 0 };

    if (run_row_kind(&live->run) == ROW_INTERVAL)
        return;
    if (live_run_samples(live, &samples) == 0 &&
        marks_from_samples(&samples, AGGREGATE_REGION_MERGED, "", &regions) == 0)
        timeline_sample(&live->timeline, &regions,
                        (double)(monotonic_ns() - live->opened_ns) / NS_PER_S);
    marks_free(&regions);
    free(samples.items);
}
