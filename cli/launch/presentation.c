#include "cli/launch/presentation.h"

#include <errno.h>
#include <math.h>

#include "cli/formats/table.h"
#include "cli/launch/unhooked.h"
#include "cli/runs/missing_roof.h"
#include "cli/summary/summary.h"
#include "common/base/clock.h"
#include "common/console/log.h"

static bool counting_inflated_times(const struct profiler *profiler,
                                    const struct run_report *report)
{
    const struct reported_points *hotspots = &report->hotspots;

    for (size_t i = 0; i < hotspots->count; i++) {
        if (hotspots->items[i].point.quality & QUALITY_TIME_INFLATED)
            return profiler->closing.ending.passes == 1 && strcmp(report->backend, "dbi") == 0;
    }
    return false;
}

static void offer_benchmark(const struct profile_plan *plan, const char *data_type)
{
    const struct missing_roof missing = { data_type, plan->output_dir, plan->machine_name,
                                          .is_of_this_machine = true };

    if (missing_roof_offer(&missing))
        log_info("'carm report' now says what limits the code");
}

static void explain_empty_slice(const struct profiler *profiler)
{
    double elapsed_s = (double)profiler->times.elapsed_ns / (double)NS_PER_S;

    if (elapsed_s <= profiler->plan->start_after_s) {
        log_warning("nothing was measured: the command ended after %.3g s, before its slice began",
                    elapsed_s);
        log_hint("give a smaller --start-after");
    } else {
        log_warning("nothing was measured: no program, or none of its regions, ran in the slice");
        log_hint("choose another --start-after or a longer --duration, or give --ignore-regions");
    }
}

/* The slowdown of counted code is not known in seconds, so it is told point by point. */
static void print_own_share(const struct profiler *profiler, const struct run_report *report)
{
    double wall_s = (double)(monotonic_ns() - profiler->start_ns) / (double)NS_PER_S;
    double command_s = (double)profiler->times.elapsed_ns / (double)NS_PER_S;

    if (profiler->closing.ending.passes != 1 || isnan(report->stalled_s))
        return;
    double inside_s = fmin(report->stalled_s, command_s), around_s = wall_s - command_s;
    log_info("carm itself took %.0f%% of the %s on the wall clock: %s inside the program, "
             "which the times above leave out, and %s before and after it",
             100 * (inside_s + around_s) / wall_s, phrase_for_seconds(wall_s).text,
             phrase_for_seconds(inside_s).text, phrase_for_seconds(around_s).text);
}

int presentation_print(const struct profiler *profiler, const struct run_report *report)
{
    summary_print(report);
    bool is_empty = !report->points.count && !*report->failure && !profiler->closing.warnings.count;
    if (is_empty && report->processes > 0 && plan_has_slice(profiler->plan))
        explain_empty_slice(profiler);
    else if (is_empty)
        explain_missing_results(profiler->plan->command);
    else if (report->hotspot_mode != AGGREGATE_REGION_MERGED && !profiler->closing.warnings.count &&
             !profiler->plan->counters.ignores_regions && !profiler_uses_perf(profiler))
        explain_static_papi(profiler->plan->command);
    if (report->points.count)
        print_own_share(profiler, report);
    if (counting_inflated_times(profiler, report))
        log_info("it also slowed the flagged points; --merge-runs takes the times from a second, "
                 "native pass");
    if (report->hotspot_count && aggregation_is_by_code(report->hotspot_mode) &&
        strcmp(report->backend, "papi") == 0)
        log_info("hardware counters give functions only their times; --backend dbi counts their "
                 "FLOPs and bytes");
    if (!summary_print_fate(report))
        return -EIO;
    /* After a signal, the user has other things to see to. */
    if (summary_missing_roof(report) && !profiler->closing.ending.signal)
        offer_benchmark(profiler->plan, summary_missing_roof(report));
    return 0;
}
