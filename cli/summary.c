#include "cli/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/console/log.h"

enum { NAME_COLUMN_MAX = 40, GIGA = 1000000000 };

/* Returned by value, so that several fit in one printf. */
struct cell {
    char text[160];
};

static struct cell number_cell(double number)
{
    struct cell cell = { "n/a" };

    if (isfinite(number))
        snprintf(cell.text, sizeof(cell.text), "%.3f", number);
    return cell;
}

static struct cell time_cell(double seconds)
{
    struct cell cell;

    if (seconds >= 1)
        snprintf(cell.text, sizeof(cell.text), "%.3f s", seconds);
    else if (seconds >= 1e-3)
        snprintf(cell.text, sizeof(cell.text), "%.2f ms", seconds * 1e3);
    else
        snprintf(cell.text, sizeof(cell.text), "%.2f us", seconds * 1e6);
    return cell;
}

static struct cell quality_cell(uint32_t quality)
{
    struct cell cell = { "" };
    char *end = cell.text;

    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (quality & quality_words[i].flag)
            end = stpcpy(stpcpy(end, end == cell.text ? "  [" : ", "), quality_words[i].word);
    }
    if (end != cell.text)
        *end = ']';
    return cell;
}

static bool has_verdict(const struct point *point)
{
    return point->verdict_status == VERDICT_GIVEN;
}

static struct cell headroom_cell(const struct point *point)
{
    struct cell cell = { "n/a" };
    double headroom = point->verdict.headroom;

    if (has_verdict(point))
        snprintf(cell.text, sizeof(cell.text), "%.*fx%s",
                 headroom < 10    ? 2
                 : headroom < 100 ? 1
                                  : 0,
                 headroom, point->verdict.scaled ? "*" : "");
    return cell;
}

/* The table's last columns, which it has only if some region has a verdict. */
static struct cell verdict_cells(const char *headroom, const char *limit, bool are_shown)
{
    struct cell cell = { "" };

    if (are_shown)
        snprintf(cell.text, sizeof(cell.text), " %9.20s  %.60s", headroom, limit);
    return cell;
}

/* The columns that a name takes once it is escaped, at one for each character. */
static int name_width(const char *name)
{
    char *shown = text_for_terminal(name);
    int width = 0;

    for (const char *c = shown; c && *c; c++)
        width += (*c & 0xc0) != 0x80;
    free(shown);
    return width;
}

static void print_metrics(const struct point *point, uint32_t metrics)
{
    const struct cache_traffic *traffic = &point->traffic;
    struct cell shares = { "" };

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

static void print_point(const struct point *point)
{
    log_result("  %s: AI=%s FLOP/Byte, %s GFLOP/s, %s GB/s, %.3fs%s", point->label,
               number_cell(point_intensity(point)).text,
               number_cell(point_flops_per_second(point) / GIGA).text,
               number_cell(point_bytes_per_second(point) / GIGA).text, point->runtime_s,
               quality_cell(point->quality).text);
}

static void print_region_table(const struct run_report *report)
{
    const struct points *regions = &report->slowest_regions;
    int column = (int)strlen("Region");
    bool any_verdict = false;

    for (size_t i = 0; i < regions->count; i++) {
        column = MAX(column, MIN(name_width(regions->items[i].label), NAME_COLUMN_MAX));
        any_verdict |= has_verdict(&regions->items[i]);
    }
    log_result("  %-*s %10s %6s %9s %7s %9s %9s %9s%s", column, "Region", "Time", "Share", "Calls",
               "Threads", "FLOP/Byte", "GFLOP/s", "GB/s",
               verdict_cells("Headroom", "Limit", any_verdict).text);
    for (const struct point *region = regions->items; region < regions->items + regions->count;
         region++)
        log_result("  %s%*s %10s %5.1f%% %9" PRIu64 " %7u %9s %9s %9s%s%s", region->label,
                   MAX(column - name_width(region->label), 0), "",
                   time_cell(region->runtime_s).text,
                   report->total_s > 0 ? 100 * region->runtime_s / report->total_s : 0,
                   region->calls, region->threads, number_cell(point_intensity(region)).text,
                   number_cell(point_flops_per_second(region) / GIGA).text,
                   number_cell(point_bytes_per_second(region) / GIGA).text,
                   verdict_cells(headroom_cell(region).text,
                                 has_verdict(region) ? region->verdict.limit : "n/a", any_verdict)
                       .text,
                   quality_cell(region->quality).text);
    if (report->region_count > regions->count)
        log_result("  and %" PRIu64 " more; --aggregation region_merged lists them all",
                   report->region_count - regions->count);
    log_result("%s", "");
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

/* Those whose verdicts are shown. */
static const struct points *judged_points(const struct run_report *report)
{
    return report->region_count ? &report->slowest_regions : &report->points;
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

void summary_print(const struct run_report *report)
{
    uint32_t quality = quality_of_all(&report->points) | quality_of_all(&report->slowest_regions);

    for (size_t i = 0; i < report->points.count; i++) {
        print_point(&report->points.items[i]);
        print_metrics(&report->points.items[i], report->metrics);
        if (!report->region_count && has_verdict(&report->points.items[i]))
            log_result("    limit: %s; headroom: %s", report->points.items[i].verdict.limit,
                       headroom_cell(&report->points.items[i]).text);
    }
    log_result("%s", "");
    if (report->region_count)
        print_region_table(report);
    bool has_roofs = print_roofs_used(judged_points(report));
    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (quality & quality_words[i].flag)
            log_result("  [%s] %s", quality_words[i].word, quality_words[i].meaning);
    }
    if (quality || has_roofs)
        log_result("%s", "");
}
