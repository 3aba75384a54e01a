#include "cli/report/by_instructions.h"

#include <errno.h>
#include <stdlib.h>

#include "common/console/log.h"

int report_deliver_by_instructions(const char *path, output_writer *writer,
                                   const struct report *report)
{
    size_t count = report->ranking.count;
    struct point *points = calloc(count + 1, sizeof(*points));
    struct analysed_point *ranked = calloc(count + 1, sizeof(*ranked));
    struct report changed = *report;
    int result = -ENOMEM;

    changed.ranking.items = ranked;
    for (size_t i = 0; points && ranked && i < count; i++) {
        struct analysed_point *analysed = &ranked[i];

        *analysed = report->ranking.items[i];
        points[i] = point_by_instructions(analysed->point);
        analysed->point = &points[i];
        analysed->status = analysed->has_instruction_verdict ? VERDICT_GIVEN : VERDICT_NO_NUMBERS;
        analysed->verdict = analysed->has_instruction_verdict ? analysed->instruction_verdict
                                                              : (struct verdict){ 0 };
        analysed->saving_s =
            has_verdict(analysed) ? verdict_saving(&analysed->verdict, points[i].runtime_s) : NAN;
    }
    if (points && ranked)
        result = output_deliver(path, writer, &changed);
    else
        log_error("out of memory; choose a coarser --aggregation");
    free(points);
    free(ranked);
    return result;
}
