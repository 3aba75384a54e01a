/* The report for programs and spreadsheets. */
#include "cli/formats/csv_writer.h"
#include "cli/formats/table.h"
#include "cli/report/analysis.h"
#include "cli/report/formats.h"
#include "common/base/array.h"

int report_write_json(FILE *file, const void *context)
{
    return output_json(file, analysis_to_json(context));
}

static void put_row(struct csv_writer *csv, const struct ranked_point *point, double total_s)
{
    const struct mark *mark = point->mark;
    const struct finding *main_cause = point->advice.count ? point->advice.findings : NULL;
    const double numbers[] = {
        mark->seconds,
        point_ratio(mark->seconds, total_s),
        mark->flops,
        mark->bytes,
        mark->intensity,
        mark->flops_per_second / 1e9,
        mark->bytes_per_second / 1e9,
        mark->threads,
        mark->line_utilization,
        point_is_judged(point) ? point->verdict.headroom : NAN,
        point->saving_s,
    };
    const double *parts = mark->time_parts;
    const double times[] = { parts[TIME_OWN],     parts[TIME_KERNEL],  parts[TIME_OFF_CPU],
                             parts[TIME_WAITING], parts[TIME_UNKNOWN], mark->overhead_s };

    csv_put_text(csv, point->name);
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        csv_put_number(csv, numbers[i]);
    csv_put_text(csv, point->verdict.limit);
    csv_put_text(csv, main_cause ? cause_words[main_cause->cause].name : NULL);
    csv_put_text(csv, main_cause ? main_cause->evidence : NULL);
    csv_put_text(csv, main_cause ? cause_words[main_cause->cause].remedy : NULL);
    csv_put_text(csv, words_for_quality(mark->quality, " ").text);
    for (size_t i = 0; i < ARRAY_LENGTH(times); i++)
        csv_put_number(csv, times[i]);
    csv_end_row(csv);
}

int report_write_csv(FILE *file, const void *context)
{
    const struct analysis *analysis = context;
    struct csv_writer csv = { .file = file };

    csv_put_row(&csv, (const char *[]){ "name",
                                        "seconds",
                                        "share",
                                        "flops",
                                        "bytes",
                                        "intensity",
                                        "gflops",
                                        "gbps",
                                        "threads",
                                        "line_utilization",
                                        "headroom",
                                        "saving_seconds",
                                        "limit",
                                        "cause",
                                        "evidence",
                                        "remedy",
                                        "quality",
                                        "own_seconds",
                                        "kernel_seconds",
                                        "off_cpu_seconds",
                                        "waiting_seconds",
                                        "unknown_seconds",
                                        "overhead_estimate_seconds",
                                        NULL });
    for (size_t i = 0; i < analysis->count; i++)
        put_row(&csv, &analysis->points[i], analysis->marks->total_s);
    return 0;
}
