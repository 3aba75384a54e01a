#include "daemon/verdicts.h"

#include <string.h>

#include "common/base/text.h"
#include "common/results/benchmarks.h"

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
