#include "daemon/collector/summary.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/points/code_points.h"
#include "common/store/benchmarks.h"

static void judge(const struct roofs *roofs, struct points *points)
{
    for (struct point *point = points->items; point < points->items + points->count; point++) {
        struct verdict_input input = verdict_input_from(point);

        point->verdict_status = verdict_judge(roofs, &input, &point->verdict);
    }
}

enum { HOTSPOTS_MAX = 15 };

/* The pseudo points come last however long they took, and say where the rest of the time went. */
static void keep_slowest(struct points *hotspots, bool is_code)
{
    size_t kept = 0;

    for (size_t i = 0; i < hotspots->count; i++) {
        if (i < HOTSPOTS_MAX || (is_code && is_pseudo_point(hotspots->items[i].label)))
            hotspots->items[kept++] = hotspots->items[i];
        else
            free(hotspots->items[i].label);
    }
    hotspots->count = kept;
}

static int find_hotspots(struct samples *samples, const struct run_metadata *metadata,
                         struct run_report *report)
{
    struct points *hotspots = &report->hotspots;

    report->hotspot_mode = metadata->row_kind == ROW_REGION          ? AGGREGATE_REGION_MERGED
                           : metadata->aggregation == AGGREGATE_LOOP ? AGGREGATE_LOOP
                                                                     : AGGREGATE_FUNCTION;
    if (samples->count == 0 || !aggregation_is_possible(samples, report->hotspot_mode))
        return 0;
    int result = aggregate(samples, report->hotspot_mode, "", hotspots);
    if (result)
        return result;
    report->hotspot_count = hotspots->count;
    if (report->hotspot_mode == AGGREGATE_REGION_MERGED)
        qsort(hotspots->items, hotspots->count, sizeof(struct point), points_compare_slowest_first);
    keep_slowest(hotspots, aggregation_is_by_code(report->hotspot_mode));
    return 0;
}

static int find_total_time(struct samples *samples, double *total_s)
{
    struct points global;
    int result = aggregate(samples, AGGREGATE_GLOBAL, "", &global);

    *total_s = global.count ? global.items[0].runtime_s : 0;
    points_free(&global);
    return result;
}

static void add_verdicts(struct run_report *report, const char *machine_folder)
{
    struct roofs roofs = { 0 };
    size_t bad_lines = 0;
    int result = benchmarks_load_roofs(machine_folder, &roofs, &bad_lines);

    if (result)
        warnings_add(&report->warnings,
                     text_format("cannot read the roofs in %s/" BENCHMARKS_FILE ": %s",
                                 machine_folder, strerror(-result)));
    else if (bad_lines)
        warnings_add(&report->warnings,
                     text_format("skipped %zu unusable line%s of %s/" BENCHMARKS_FILE
                                 "; the roofs come from the rest",
                                 bad_lines, bad_lines == 1 ? "" : "s", machine_folder));
    judge(&roofs, &report->points);
    judge(&roofs, &report->hotspots);
    roofs_free(&roofs);
}

void summary_fill(struct run_report *report, struct samples *samples,
                  const struct run_metadata *metadata, const char *machine_folder)
{
    if (samples->items &&
        (find_total_time(samples, &report->total_s) || find_hotspots(samples, metadata, report)))
        warnings_add(&report->warnings, strdup("carmd had no memory for the table of hotspots"));
    if (machine_folder)
        add_verdicts(report, machine_folder);
}
