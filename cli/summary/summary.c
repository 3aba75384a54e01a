#include "cli/summary/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/formats/table.h"
#include "cli/formats/time_words.h"
#include "common/base/text.h"
#include "common/console/log.h"

enum { NAME_COLUMN_MAX = 48, REMARKS_MAX = 3, GIGA = 1000000000 };

static struct words number_cell(double number)
{
    struct words cell = { "n/a" };

    if (isfinite(number))
        snprintf(cell.text, sizeof(cell.text), number < 1e5 ? "%.3f" : "%.2e", number);
    return cell;
}

static struct words time_cell(double seconds)
{
    struct words cell;

    if (seconds >= 1)
        snprintf(cell.text, sizeof(cell.text), "%.3f s", seconds);
    else if (seconds >= 1e-3)
        snprintf(cell.text, sizeof(cell.text), "%.2f ms", seconds * 1e3);
    else
        snprintf(cell.text, sizeof(cell.text), "%.2f us", seconds * 1e6);
    return cell;
}

static struct words quality_cell(uint32_t quality)
{
    struct words cell = { "" };

    if (quality)
        snprintf(cell.text, sizeof(cell.text), "  [%.200s]", words_for_quality(quality, ", ").text);
    return cell;
}

static bool has_verdict(const struct point *point)
{
    return point->verdict_status == VERDICT_GIVEN;
}

static struct words headroom_cell(const struct point *point)
{
    struct words cell = { "n/a" };
    double headroom = point->verdict.headroom;

    if (has_verdict(point))
        snprintf(cell.text, sizeof(cell.text), "%.*fx%s",
                 headroom < 10    ? 2
                 : headroom < 100 ? 1
                                  : 0,
                 headroom, point->verdict.scaled ? "*" : "");
    return cell;
}

/* The table's last columns, which it has only if some region has a limit. */
static struct words verdict_cells(const char *headroom, const char *limit, bool are_shown)
{
    struct words cell = { "" };

    if (are_shown)
        snprintf(cell.text, sizeof(cell.text), " %9.20s  %.60s", headroom, limit);
    return cell;
}

static void print_metrics(const struct point *point, uint32_t metrics)
{
    const struct cache_traffic *traffic = &point->traffic;
    struct words shares = { "" };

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
                       100 * point_line_utilization(point));
        else
            log_result("    %s: n/a, as nothing missed L1",
                       metric_names[METRIC_CACHE_LINE_UTILIZATION]);
    }
}

static void print_time(const struct point *point, int indent)
{
    struct words words =
        words_for_time_parts(point->time_parts, point->runtime_s, point->overhead_s);

    if (*words.text)
        log_result("%*stime: %s", indent, "", words.text);
}

static void print_point(const struct point *point)
{
    log_result("  %s: AI=%s FLOP/Byte, %s GFLOP/s, %s GB/s, %.3fs%s", point->label,
               number_cell(point_intensity(point)).text,
               number_cell(point_flops_per_second(point) / GIGA).text,
               number_cell(point_bytes_per_second(point) / GIGA).text, point->runtime_s,
               quality_cell(point->quality).text);
}

/* Cuts a long C++ name at its parameters, and then in its middle. The caller frees it. */
static char *shorten(const char *name, bool may_cut)
{
    const char *open = *name ? strchr(name + 1, '(') : NULL, *close = strrchr(name, ')');

    if (!may_cut || name_width(name) <= NAME_COLUMN_MAX)
        return strdup(name);
    char *bare = open && close > open ? text_format("%.*s%s", (int)(open - name), name, close + 1)
                                      : strdup(name);
    char *cut = bare ? strdup(words_for_name(bare, NAME_COLUMN_MAX).text) : NULL;
    free(bare);
    return cut;
}

/* The largest of some parts of the mix, as in ", 94% scalar". */
static struct words largest_part(const struct point *point, enum mix_part first, enum mix_part last)
{
    enum mix_part largest = first;
    struct words cell = { "" };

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

static void print_hotspot(const struct run_report *report, const struct point *point,
                          const char *name, int column, bool any_verdict)
{
    bool is_code = aggregation_is_by_code(report->hotspot_mode);

    log_result("  %s%*s %10s %5.1f%% %9" PRIu64 " %7u %9s %9s %9s%s%s", name,
               MAX(column - name_width(name), 0), "", time_cell(point->runtime_s).text,
               report->total_s > 0 ? 100 * point->runtime_s / report->total_s : 0,
               is_code ? point->samples : point->calls, point->threads,
               number_cell(point_intensity(point)).text,
               number_cell(point_flops_per_second(point) / GIGA).text,
               number_cell(point_bytes_per_second(point) / GIGA).text,
               verdict_cells(headroom_cell(point).text,
                             *point->verdict.limit ? point->verdict.limit : "n/a", any_verdict)
                   .text,
               quality_cell(point->quality).text);
    if (is_code)
        print_code_details(point);
    if (!time_is_all_limit(point->time_parts, point->runtime_s))
        print_time(point, 6);
}

static void print_hotspots(const struct run_report *report)
{
    const struct points *hotspots = &report->hotspots;
    enum aggregation mode = report->hotspot_mode;
    bool is_code = aggregation_is_by_code(mode), any_verdict = false;
    const char *title = mode == AGGREGATE_LOOP ? "Loop" : is_code ? "Function" : "Region";
    int column = (int)strlen(title);
    char **names = calloc(hotspots->count + 1, sizeof(*names));

    for (size_t i = 0; names && i < hotspots->count; i++) {
        names[i] = shorten(hotspots->items[i].label, is_code);
        column = MAX(column, MIN(name_width(names[i] ?: ""), NAME_COLUMN_MAX));
        any_verdict |= *hotspots->items[i].verdict.limit != '\0';
    }
    log_result("  %-*s %10s %6s %9s %7s %9s %9s %9s%s", column, title, "Time", "Share",
               is_code ? "Samples" : "Calls", "Threads", "FLOP/Byte", "GFLOP/s", "GB/s",
               verdict_cells("Headroom", "Limit", any_verdict).text);
    for (size_t i = 0; names && i < hotspots->count; i++)
        print_hotspot(report, &hotspots->items[i], names[i] ?: "", column, any_verdict);
    if (report->hotspot_count > hotspots->count)
        log_result("  and %" PRIu64 " more; --aggregation %s lists them all",
                   report->hotspot_count - hotspots->count, aggregation_names[mode]);
    log_result("%s", "");
    for (size_t i = 0, remarks = 0; names && i < hotspots->count; i++) {
        const struct point *point = &hotspots->items[i];

        if (has_verdict(point) && *point->verdict.remark && (!is_code || *point->place.function) &&
            remarks++ < REMARKS_MAX)
            log_result("  %s: %s", names[i] ?: "", point->verdict.remark);
        free(names[i]);
    }
    free(names);
}

static bool have_same_roof(const struct point *a, const struct point *b)
{
    return has_verdict(a) && a->verdict.isa == b->verdict.isa &&
           a->verdict.type == b->verdict.type && a->verdict.roof_threads == b->verdict.roof_threads;
}

/* Returns whether it printed anything. */
static bool print_roofs_used(const struct points *judged)
{
    bool any_verdict = false, any_scaled = false;

    for (const struct point *point = judged->items; point < judged->items + judged->count;
         point++) {
        const struct point *first = judged->items;
        const struct verdict *verdict = &point->verdict;

        if (!has_verdict(point))
            continue;
        while (!have_same_roof(first, point))
            first++;
        if (first == point)
            log_result("  Roof: %s %s on %u thread%s", isa_names[verdict->isa],
                       data_type_names[verdict->type], verdict->roof_threads,
                       verdict->roof_threads == 1 ? "" : "s");
        any_verdict = true;
        any_scaled |= verdict->scaled;
    }
    if (any_verdict)
        log_result("  Headroom is how much faster the code would run at its limit.");
    if (any_scaled)
        log_result("  * The roof is scaled to the number of threads that were busy.");
    return any_verdict;
}

static bool any_has_counts(const struct points *points)
{
    for (size_t i = 0; i < points->count; i++) {
        if (!isnan(points->items[i].flops))
            return true;
    }
    return false;
}

/* Those whose verdicts are shown. Under papi, the functions have only times. */
static const struct points *judged_points(const struct run_report *report)
{
    return any_has_counts(&report->hotspots) ? &report->hotspots : &report->points;
}

const char *summary_missing_roof(const struct run_report *report)
{
    const struct points *judged = judged_points(report);

    for (size_t i = 0; i < judged->count; i++) {
        if (judged->items[i].verdict_status == VERDICT_NO_ROOF)
            return data_type_names[judged->items[i].verdict.type];
    }
    return NULL;
}

static uint32_t quality_of_all(const struct points *points)
{
    uint32_t quality = 0;

    for (size_t i = 0; i < points->count; i++)
        quality |= points->items[i].quality;
    return quality;
}

static void print_results(const struct run_report *report)
{
    uint32_t quality = quality_of_all(&report->points) | quality_of_all(&report->hotspots);

    log_info("backend %s: %s", report->backend, report->backend_reason);
    for (size_t i = 0; i < report->points.count; i++) {
        const struct point *point = &report->points.items[i];

        print_point(point);
        if (!report->hotspot_count || report->aggregation != report->hotspot_mode)
            print_time(point, 4);
        print_metrics(point, report->metrics);
        if (judged_points(report) == &report->points && has_verdict(point))
            log_result("    limit: %s; headroom: %s", point->verdict.limit,
                       headroom_cell(point).text);
    }
    log_result("%s", "");
    if (report->hotspot_count)
        print_hotspots(report);
    bool has_roofs = print_roofs_used(judged_points(report));
    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (quality & quality_words[i].flag)
            log_result("  [%s] %s", quality_words[i].word, quality_words[i].meaning);
    }
    if (quality || has_roofs)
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
