#include "daemon/verdicts.h"

#include <string.h>

#include "common/base/text.h"
#include "common/results/benchmarks.h"

/* A roof is one host's, so a point on several is taken to be spread evenly. */
struct verdict_input verdict_input_from(const struct point *point)
{
    const struct cache_traffic *traffic = &point->traffic;
    double hosts = point->hosts ? point->hosts : 1;
    struct verdict_input input = {
        .flops = point->flops / hosts,
        .bytes = point->bytes / hosts,
        .seconds = point_trusted_seconds(point),
        .precision_bits = point->precision_bits,
        .threads = point->busy_threads,
        .last_level_is_open = traffic->levels < CACHE_LEVELS,
    };

    memcpy(input.mix, point->mix, sizeof(input.mix));
    if (!cache_traffic_gives(traffic, METRIC_CACHE_RESIDENCY))
        return input;
    for (unsigned level = 0; level <= traffic->levels; level++)
        input.level_bytes[level == CACHE_LEVELS ? LEVEL_DRAM : level] =
            traffic->served[level] / hosts;
    /* The model takes the last level with bytes for the open one. */
    input.last_level_is_open &= traffic->served[traffic->levels] > 0;
    return input;
}

static void judge(const struct roofs *roofs, struct points *points)
{
    for (struct point *point = points->items; point < points->items + points->count; point++) {
        struct verdict_input input = verdict_input_from(point);

        point->verdict_status = verdict_judge(roofs, &input, &point->verdict);
    }
}

void report_add_verdicts(struct run_report *report, const char *machine_folder)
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
