/* The report for programs and spreadsheets. */
#include "cli/formats/csv_writer.h"
#include "cli/formats/table.h"
#include "cli/report/formats.h"
#include "common/analysis/to_json.h"
#include "common/base/array.h"

json_object *report_to_json(const struct report *report)
{
    json_object *object = analysis_to_json(&report->analysis, opened_run_stored(report->run),
                                           opened_run_rows_problem(report->run));

    for (size_t i = 0; i < report->ranking.count; i++)
        analysis_put_point(object, &report->analysis, &report->ranking.items[i]);
    json_put_text(object, "roofline", roofline_names[report->roofline]);
    return object;
}

int report_write_json(FILE *file, const void *context)
{
    return output_json(file, report_to_json(context));
}

static void put_row(struct csv_writer *csv, const struct analysed_point *analysed)
{
    const struct point *point = analysed->point;
    const struct finding *main_cause = analysed->advice.count ? analysed->advice.findings : NULL;
    const double numbers[] = {
        point->runtime_s,
        analysed->share,
        point->flops,
        point->bytes,
        point->intensity,
        point->flops_per_second / 1e9,
        point->bytes_per_second / 1e9,
        point->threads ? (double)point->threads : NAN,
        point->line_utilization,
        has_verdict(analysed) ? analysed->verdict.headroom : NAN,
        analysed->saving_s,
    };
    const double *parts = point->time_parts;
    const double times[] = { parts[TIME_OWN],     parts[TIME_KERNEL],  parts[TIME_OFF_CPU],
                             parts[TIME_WAITING], parts[TIME_UNKNOWN], point->overhead_s };

    csv_put_text(csv, point->name);
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        csv_put_number(csv, numbers[i]);
    csv_put_text(csv, analysed->verdict.limit);
    csv_put_text(csv, main_cause ? cause_texts[main_cause->cause].name : NULL);
    csv_put_text(csv, main_cause ? main_cause->evidence : NULL);
    csv_put_text(csv, main_cause ? main_cause->remedy : NULL);
    csv_put_text(csv, phrase_for_quality(point->quality, " ").text);
    for (size_t i = 0; i < ARRAY_LENGTH(times); i++)
        csv_put_number(csv, times[i]);
    csv_put_text(csv, analysed->verdict.doubt);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        struct value_range range = point_shown_range(point, measure);

        csv_put_number(csv, range_is_wide(range) ? range.least : NAN);
        csv_put_number(csv, range_is_wide(range) ? range.most : NAN);
    }
    csv_put_number(csv, main_cause ? main_cause->speedup : NAN);
    csv_put_number(csv, analysed->advice.gain_s);
    const struct point by_instructions = point_by_instructions(point);
    csv_put_number(csv, by_instructions.flops);
    csv_put_number(csv, analysed->has_instruction_verdict ? analysed->instruction_verdict.headroom
                                                          : NAN);
    csv_end_row(csv);
}

int report_write_csv(FILE *file, const void *context)
{
    const struct report *report = context;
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
                                        "roof_doubt",
                                        "flops_least",
                                        "flops_most",
                                        "bytes_least",
                                        "bytes_most",
                                        "intensity_least",
                                        "intensity_most",
                                        "gflops_least",
                                        "gflops_most",
                                        "gbps_least",
                                        "gbps_most",
                                        "speedup",
                                        "gain_seconds",
                                        "instructions",
                                        "instruction_headroom",
                                        NULL });
    for (size_t i = 0; i < report->ranking.count; i++)
        put_row(&csv, &report->ranking.items[i]);
    return 0;
}
