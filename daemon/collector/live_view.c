#include "daemon/collector/live_view.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/wire/pace.h"

enum { VIEW_KEPT_NS_PER_ROW = 10000 }; /* ten times what it takes to make it */

struct run_traits live_run_traits(struct live_run *live)
{
    struct kept_view *kept = &live->view;

    if (!live->is_finishing) {
        run_keep_only_regions_if_any(&live->run);
        kept->traits = run_traits_of(&live->run, live->request.aggregation);
    }
    kept->traits.recorded = live->request.aggregation;
    kept->traits.has_rows = true;
    kept->traits.has_calls = false;
    return kept->traits;
}

bool live_run_view_is_due(const struct live_run *live, enum aggregation aggregation)
{
    const struct kept_view *kept = &live->view;

    return !live->is_finishing && (!kept->has_view || kept->view.aggregation != aggregation ||
                                   monotonic_ns() >= kept->expiry_ns);
}

int live_run_view(struct live_run *live, enum aggregation aggregation, const struct view **view)
{
    struct kept_view *kept = &live->view;
    bool is_due = live_run_view_is_due(live, aggregation);
    struct merged_rows merged;

    *view = &kept->view;
    if (is_due || !kept->has_view || kept->view.aggregation != aggregation) {
        kept_view_clear(kept);
        kept->view = view_empty(aggregation);
    }
    if (!is_due)
        return 0;
    int result = live_run_merge_rows(live, &merged);
    if (result == 0)
        result = view_make(&merged, aggregation, live->request.app_name, &kept->view);
    free(merged.items);
    kept->has_view = result == 0;
    kept->expiry_ns = monotonic_ns() + live->run.row_count * VIEW_KEPT_NS_PER_ROW;
    return result;
}

void live_run_extend_timeline(struct live_run *live)
{
    struct merged_rows merged;
    uint64_t now_ns = monotonic_ns();
    double delay_s = (double)(now_ns - live->timeline.sampled_ns) / NS_PER_S +
                     pace_period_ms(live->running, live->running_rows) / 1e3;

    if (run_row_kind(&live->run) == ROW_INTERVAL)
        return;
    /* Without memory, the next sample brings this one's work too. */
    if (live_run_merge_rows(live, &merged) == 0 &&
        timeline_sample(&live->timeline, &merged, delay_s) == 0)
        live->timeline.sampled_ns = now_ns;
    free(merged.items);
}
