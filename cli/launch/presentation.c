#include "cli/launch/presentation.h"

#include <errno.h>

#include "cli/launch/unhooked.h"
#include "cli/summary/summary.h"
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

static const char *options_to_repeat(const struct profile_plan *plan)
{
    if (plan->output_dir && plan->machine_name)
        return " with the same --output-dir and --name";
    if (plan->output_dir)
        return " with the same --output-dir";
    return plan->machine_name ? " with the same --name" : "";
}

static void suggest_benchmark(const struct profile_plan *plan, const char *data_type)
{
    log_info("no %s roof is stored for this machine; run 'carm benchmark'%s to see what limits the "
             "code",
             data_type, options_to_repeat(plan));
}

int presentation_print(const struct profiler *profiler, const struct run_report *report)
{
    summary_print(report);
    if (!report->points.count && !*report->failure && !profiler->closing.warnings.count)
        explain_missing_regions(profiler->plan->command,
                                report->processes > 0 && !report->warnings.count);
    if (counting_inflated_times(profiler, report))
        log_info("--merge-runs takes the times from a second, native run");
    if (report->hotspot_count && aggregation_is_by_code(report->hotspot_mode) &&
        strcmp(report->backend, "papi") == 0)
        log_info("hardware counters give functions only their times; --backend dbi counts their "
                 "FLOPs and bytes");
    if (summary_missing_roof(report))
        suggest_benchmark(profiler->plan, summary_missing_roof(report));
    return summary_print_fate(report) ? 0 : -EIO;
}
