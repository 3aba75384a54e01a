#include "cli/summary/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/formats/table.h"
#include "cli/formats/time_phrases.h"
#include "cli/formats/verdict_notes.h"
#include "common/base/text.h"
#include "common/console/log.h"

enum { NAME_COLUMN_MAX = 48, MEASURE_COLUMN_MIN = 9 };

static struct phrase measure_cell(const struct point *point, enum measure measure)
{
    struct value_range range = point_shown_range(point, measure);
    struct phrase cell = { "n/a" };

    if (range_is_wide(range))
        return phrase_for_range(range);
    if (isfinite(range.least))
        snprintf(cell.text, sizeof(cell.text), range.least < 1e5 ? "%.3f" : "%.2e", range.least);
    return cell;
}

static struct phrase time_cell(double seconds)
{
    struct phrase cell;

    if (seconds >= 1)
        snprintf(cell.text, sizeof(cell.text), "%.3f s", seconds);
    else if (seconds >= 1e-3)
        snprintf(cell.text, sizeof(cell.text), "%.2f ms", seconds * 1e3);
    else
        snprintf(cell.text, sizeof(cell.text), "%.2f us", seconds * 1e6);
    return cell;
}

static struct phrase caveats_cell(uint32_t quality, const struct verdict *verdict)
{
    struct phrase cell = { "" };

    if (quality || *verdict->doubt)
        snprintf(cell.text, sizeof(cell.text), "  %.230s",
                 phrase_for_caveats(quality, verdict).text);
    return cell;
}

static bool is_judged(const struct reported_point *reported)
{
    return reported->status == VERDICT_GIVEN;
}

static struct phrase headroom_cell(const struct reported_point *reported)
{
    struct phrase cell = { "n/a" };
    double headroom = reported->verdict.headroom;
    int decimals = (headroom < 10) + (headroom < 100);

    if (is_judged(reported))
        snprintf(cell.text, sizeof(cell.text), "%.*fx%s", decimals, headroom,
                 reported->verdict.scaled ? "*" : "");
    return cell;
}

/* The table's last columns, which it has only if some region has a limit. */
static struct phrase verdict_cells(const char *headroom, const char *limit, bool are_shown)
{
    struct phrase cell = { "" };

    if (are_shown)
        snprintf(cell.text, sizeof(cell.text), " %9.20s  %.60s", headroom, limit);
    return cell;
}

static void print_metrics(const struct point *point, uint32_t metrics)
{
    const struct cache_traffic *traffic = &point->traffic;
    struct phrase shares = { "" };

    if (point_shows(point, metrics, METRIC_CACHE_RESIDENCY) && point->bytes > 0) {
        for (size_t level = 0, used = 0; level <= traffic->levels; level++)
            used +=
                (size_t)snprintf(shares.text + used, sizeof(shares.text) - used, "%s%s %.1f%%",
                                 level ? ", " : "", cache_traffic_bucket(traffic, (unsigned)level),
                                 100 * traffic->served[level] / point->bytes);
        log_result("    %s: %s", metric_names[METRIC_CACHE_RESIDENCY], shares.text);
    }
    if (point_shows(point, metrics, METRIC_CACHE_LINE_UTILIZATION)) {
        if (traffic->l1_miss_bytes > 0)
            log_result("    %s: %.1f%%", metric_names[METRIC_CACHE_LINE_UTILIZATION],
                       100 * point->line_utilization);
        else
            log_result("    %s: n/a, as nothing missed L1",
                       metric_names[METRIC_CACHE_LINE_UTILIZATION]);
    }
}

static void print_time(const struct point *point, int indent)
{
    struct phrase phrase =
        phrase_for_time_parts(point->time_parts, point->runtime_s, point->overhead_s);

    if (*phrase.text)
        log_result("%*stime: %s", indent, "", phrase.text);
}

static void print_point(const struct point *point)
{
    log_result("  %s: AI=%s FLOP/Byte, %s GFLOP/s, %s GB/s, %.3fs%s", point->label,
               measure_cell(point, MEASURE_INTENSITY).text,
               measure_cell(point, MEASURE_FLOPS_PER_SECOND).text,
               measure_cell(point, MEASURE_BYTES_PER_SECOND).text, point->runtime_s,
               caveats_cell(point->quality, &(struct verdict){ 0 }).text);
}

/* The largest of some parts of the mix, as in ", 94% scalar". */
static struct phrase largest_part(const struct point *point, enum mix_part first,
                                  enum mix_part last)
{
    enum mix_part largest = first;
    struct phrase cell = { "" };

    for (enum mix_part part = first; part <= last; part++)
        largest = point->mix[part] > point->mix[largest] ? part : largest;
    if (isfinite(point->mix[largest]))
        snprintf(cell.text, sizeof(cell.text), ", %.0f%% %s", 100 * point->mix[largest],
                 mix_part_titles[largest]);
    return cell;
}

static void print_code_details(const struct point *point)
{
    const struct code_place *place = &point->place;
    char *details = text_format(
        "%s%s%s%s%s%s%s%s", *place->source && !*place->loop ? ", " : "",
        *place->loop ? "" : text_base_name(place->source), *place->inlined ? ", inlined from " : "",
        place->inlined, largest_part(point, MIX_F32, MIX_F64).text,
        largest_part(point, MIX_SCALAR, MIX_512).text, largest_part(point, MIX_FMA, MIX_FMA).text,
        largest_part(point, MIX_LOADS, MIX_LOADS).text);

    if (details && *details)
        log_result("      %s", details + strlen(", "));
    free(details);
}

/* A region's name is the user's own, and is never cut. */
static void print_name_and_cells(const struct run_report *report, const struct point *point,
                                 int column, const char *cells)
{
    struct phrase cut = phrase_for_name(point->short_name, NAME_COLUMN_MAX);
    const char *name = aggregation_is_by_code(report->hotspot_mode) ? cut.text : point->short_name;

    log_result("  %s%*s %s", name, MAX(column - name_width(name), 0), "", cells);
}

struct columns {
    int name, measures[MEASURE_COUNT]; /* widths */
    bool has_limit;
};

static void print_hotspot(const struct run_report *report, const struct reported_point *reported,
                          const struct columns *columns)
{
    const struct point *point = &reported->point;
    bool is_code = aggregation_is_by_code(report->hotspot_mode);
    const char *limit = *reported->verdict.limit ? reported->verdict.limit : "n/a";
    const int *widths = columns->measures;
    char *cells = text_format(
        "%10s %5.1f%% %9" PRIu64 " %7u %*s %*s %*s%s%s", time_cell(point->runtime_s).text,
        report->total_s > 0 ? 100 * point->runtime_s / report->total_s : 0,
        is_code ? point->samples : point->calls, point->threads, widths[MEASURE_INTENSITY],
        measure_cell(point, MEASURE_INTENSITY).text, widths[MEASURE_FLOPS_PER_SECOND],
        measure_cell(point, MEASURE_FLOPS_PER_SECOND).text, widths[MEASURE_BYTES_PER_SECOND],
        measure_cell(point, MEASURE_BYTES_PER_SECOND).text,
        verdict_cells(headroom_cell(reported).text, limit, columns->has_limit).text,
        caveats_cell(point->quality, &reported->verdict).text);

    print_name_and_cells(report, point, columns->name, cells ?: "");
    free(cells);
    if (is_code)
        print_code_details(point);
    if (!time_is_all_limit(point->time_parts, point->runtime_s))
        print_time(point, 6);
}

static struct columns fit_columns(const struct reported_points *hotspots, const char *title)
{
    struct columns columns = { .name = (int)strlen(title) };

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        columns.measures[measure] = MEASURE_COLUMN_MIN;
    for (size_t i = 0; i < hotspots->count; i++) {
        const struct point *point = &hotspots->items[i].point;

        columns.name = MAX(columns.name, MIN(name_width(point->short_name), NAME_COLUMN_MAX));
        columns.has_limit |= *hotspots->items[i].verdict.limit != '\0';
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            columns.measures[measure] =
                MAX(columns.measures[measure], (int)strlen(measure_cell(point, measure).text));
    }
    return columns;
}

static void print_hotspots(const struct run_report *report)
{
    const struct reported_points *hotspots = &report->hotspots;
    enum aggregation mode = report->hotspot_mode;
    const char *title = aggregation_title(mode);
    const struct columns columns = fit_columns(hotspots, title);
    const int *widths = columns.measures;

    log_result("  %-*s %10s %6s %9s %7s %*s %*s %*s%s", columns.name, title, "Time", "Share",
               aggregation_is_by_code(mode) ? "Samples" : "Calls", "Threads",
               widths[MEASURE_INTENSITY], "FLOP/Byte", widths[MEASURE_FLOPS_PER_SECOND], "GFLOP/s",
               widths[MEASURE_BYTES_PER_SECOND], "GB/s",
               verdict_cells("Headroom", "Limit", columns.has_limit).text);
    for (size_t i = 0; i < hotspots->count; i++)
        print_hotspot(report, &hotspots->items[i], &columns);
    if (report->hotspot_count > hotspots->count)
        log_result("  and %" PRIu64 " more; --aggregation %s lists them all",
                   report->hotspot_count - hotspots->count, aggregation_names[mode]);
    log_result("%s", "");
}

static void print_findings(const struct run_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct reported_finding *reported = &report->findings[i];
        char gain[48] = "";

        if (reported->finding.speedup >= TOLD_SPEEDUP_MIN && reported->finding.saving_s > 0)
            snprintf(gain, sizeof(gain), " (a fix would gain about %.2gx)",
                     reported->finding.speedup);
        log_result("  %s: %s%s. %s", phrase_for_name(reported->point_name, NAME_COLUMN_MAX).text,
                   cause_texts[reported->finding.cause].title, gain, reported->finding.evidence);
    }
    if (report->finding_count)
        log_result("  'carm report' says what to try.");
}

static bool have_same_roof(const struct reported_point *a, const struct reported_point *b)
{
    return is_judged(a) && a->verdict.isa == b->verdict.isa && a->verdict.type == b->verdict.type &&
           a->verdict.roof_threads == b->verdict.roof_threads;
}

/* Returns whether it printed anything. */
static bool print_roofs_used(const struct reported_points *judged)
{
    bool any_verdict = false, any_scaled = false;
    struct verdict_notes notes = { 0 };

    for (size_t i = 0; i < judged->count; i++) {
        const struct reported_point *reported = &judged->items[i], *first = judged->items;
        const struct verdict *verdict = &reported->verdict;

        verdict_notes_add(&notes, &reported->point, reported->status, verdict);
        if (!is_judged(reported))
            continue;
        while (!have_same_roof(first, reported))
            first++;
        if (first == reported)
            log_result("  Roof: %s %s on %u thread%s", isa_names[verdict->isa],
                       data_type_names[verdict->type], verdict->roof_threads,
                       verdict->roof_threads == 1 ? "" : "s");
        any_verdict = true;
        any_scaled |= verdict->scaled;
    }
    if (any_verdict)
        log_result("  Headroom is how much faster the code would run at its limit.");
    if (any_scaled)
        log_result("  " SCALED_ROOF_NOTE);
    for (size_t i = 0; i < notes.count; i++)
        log_result("  %s", notes.items[i]);
    return any_verdict || notes.count;
}

/* Those whose verdicts are shown. Under papi, the functions have only times. */
static const struct reported_points *judged_points(const struct run_report *report)
{
    for (size_t i = 0; i < report->hotspots.count; i++) {
        if (!isnan(report->hotspots.items[i].point.flops))
            return &report->hotspots;
    }
    return &report->points;
}

const char *summary_missing_roof(const struct run_report *report)
{
    const struct reported_points *judged = judged_points(report);

    for (size_t i = 0; i < judged->count; i++) {
        if (judged->items[i].status == VERDICT_NO_ROOF)
            return data_type_names[judged->items[i].verdict.type];
    }
    return NULL;
}

static uint32_t quality_of_all(const struct reported_points *points)
{
    uint32_t quality = 0;

    for (size_t i = 0; i < points->count; i++)
        quality |= points->items[i].point.quality;
    return quality;
}

static void print_results(const struct run_report *report)
{
    uint32_t quality = quality_of_all(&report->points) | quality_of_all(&report->hotspots);
    const struct reported_points *judged = judged_points(report);

    log_info("backend %s: %s", report->backend, report->backend_reason);
    for (size_t i = 0; i < report->points.count; i++) {
        const struct reported_point *reported = &report->points.items[i];

        print_point(&reported->point);
        if (!report->hotspot_count || report->aggregation != report->hotspot_mode)
            print_time(&reported->point, 4);
        print_metrics(&reported->point, report->metrics);
        if (judged == &report->points && is_judged(reported))
            log_result("    limit: %s; headroom: %s%s", reported->verdict.limit,
                       headroom_cell(reported).text, caveats_cell(0, &reported->verdict).text);
    }
    struct phrase outside = phrase_for_time_outside(report->outside_regions_s, report->total_s);
    if (*outside.text)
        log_result("  Outside all regions: %s", outside.text);
    log_result("%s", "");
    if (report->hotspot_count)
        print_hotspots(report);
    print_findings(report);
    bool has_roofs = print_roofs_used(judged);
    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (quality & quality_words[i].flag)
            log_result("  [%s] %s", quality_words[i].word, quality_words[i].meaning);
    }
    if (quality || has_roofs || report->finding_count)
        log_result("%s", "");
}

void summary_print(const struct run_report *report)
{
    if (report->points.count)
        print_results(report);
    for (size_t i = 0; i < report->warnings.count; i++)
        log_warning("%s", report->warnings.items[i]);
}

bool summary_print_fate(const struct run_report *report)
{
    if (*report->path)
        log_info("stored in %s", report->path);
    if (*report->failure)
        log_error("%s", report->failure);
    return !*report->failure;
}
