#include "daemon/collector/summary.h"

#include "common/analysis/analysis.h"
#include "common/analysis/default_view.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/points/code_points.h"
#include "common/store/stored_benchmarks.h"

enum { HOTSPOTS_MAX = 15, EXPLAINED_POINTS_MAX = 3 };

/* Only its main finding, and those about its threads. 'carm report' has the rest. */
static int add_findings_of(const struct analysed_point *analysed, struct run_report *report)
{
    bool has_told_of_loop = false;

    for (size_t i = 0; i < analysed->advice.count; i++) {
        const struct finding *finding = &analysed->advice.findings[i];

        if (*finding->loop && has_told_of_loop)
            continue;
        has_told_of_loop |= *finding->loop != '\0';
        struct reported_finding added = { point_title(analysed->point), *finding };
        if (!added.point_name || ARRAY_APPEND(report->findings, report->finding_count, added)) {
            free(added.point_name);
            return -ENOMEM;
        }
    }
    return 0;
}

static int add_findings(const struct analysis *analysis, struct run_report *report)
{
    struct ranking ranking;
    int result = analysis_rank(analysis, EXPLAINED_POINTS_MAX, &ranking);

    for (size_t i = 0; result == 0 && i < ranking.count; i++) {
        if (is_worth_explaining(&ranking.items[i]))
            result = add_findings_of(&ranking.items[i], report);
    }
    free(ranking.items);
    return result;
}

/* Moves the point to the list, with the name that a table shows for its short name. */
static int report_point(const struct analysis *analysis, struct point *point,
                        struct reported_points *list)
{
    struct analysed_point analysed;
    char *title = point_title(point);

    analyse_point(analysis, point, &analysed);
    const struct reported_point added = { *point, analysed.status, analysed.verdict };
    if (!title || ARRAY_APPEND(list->items, list->count, added)) {
        free(title);
        return -ENOMEM;
    }
    free(point->short_name);
    list->items[list->count - 1].point.short_name = title;
    *point = (struct point){ 0 };
    return 0;
}

/* The pseudo points come last however long they took, and say where the rest of the time went. */
static int report_hotspots(struct view *view, const struct roofs *roofs, struct run_report *report)
{
    const struct analysis analysis = analysis_of(view, roofs, 0);
    struct points *points = &view->points;
    bool is_code = aggregation_is_by_code(view->aggregation);
    int result = 0;

    report->hotspot_mode = view->aggregation;
    report->hotspot_count = points->count;
    if (!is_code && points->count)
        qsort(points->items, points->count, sizeof(struct point), points_compare_slowest_first);
    for (size_t i = 0; result == 0 && i < points->count; i++) {
        if (i < HOTSPOTS_MAX || (is_code && is_pseudo_point(points->items[i].name)))
            result = report_point(&analysis, &points->items[i], &report->hotspots);
    }
    return result;
}

static int fill(struct run_report *report, struct view *recorded, struct merged_rows *merged,
                const char *app_name, const struct roofs *roofs)
{
    struct run_traits traits = run_traits_of(merged->run, recorded->aggregation);
    struct view hotspots = view_empty(hotspot_aggregation(&traits));
    const struct analysis of_record = analysis_of(recorded, roofs, 0);
    int result = 0;

    traits.has_record = true;
    if (hotspots.aggregation != NO_AGGREGATION)
        result = view_make(merged, hotspots.aggregation, app_name, &hotspots);
    const struct analysis of_hotspots = analysis_of(&hotspots, roofs, 0);
    if (result == 0)
        result = add_findings(default_aggregation(&traits) == recorded->aggregation ? &of_record
                                                                                    : &of_hotspots,
                              report);
    if (result == 0 && hotspots.points.count)
        result = report_hotspots(&hotspots, roofs, report);
    for (size_t i = 0; result == 0 && i < recorded->points.count; i++)
        result = report_point(&of_record, &recorded->points.items[i], &report->points);
    view_clear(&hotspots);
    return result;
}

void summary_fill(struct run_report *report, struct view *recorded, struct merged_rows *merged,
                  const char *app_name, const char *machine_folder)
{
    struct stored_benchmarks benchmarks = { 0 };
    struct roofs roofs = { 0 };
    int result = 0;

    report->total_s = recorded->total_s;
    report->outside_regions_s = recorded->outside_regions_s;
    report->stalled_s = recorded->stalled_s;
    if (machine_folder)
        result = stored_benchmarks_load(machine_folder, &benchmarks, &report->warnings);
    if (result == 0)
        result = stored_benchmarks_roofs(&benchmarks, NULL, &roofs);
    if (result == 0 && recorded->points.count)
        result = fill(report, recorded, merged, app_name, &roofs);
    if (result)
        warnings_add(&report->warnings,
                     strdup("carmd had no memory for all of this summary; 'carm report' has it"));
    roofs_free(&roofs);
    stored_benchmarks_clear(&benchmarks);
    view_clear(recorded);
}

static void reported_points_free(struct reported_points *list)
{
    for (size_t i = 0; i < list->count; i++)
        point_clear(&list->items[i].point);
    free(list->items);
}

void summary_clear(struct run_report *report)
{
    reported_points_free(&report->points);
    reported_points_free(&report->hotspots);
    for (size_t i = 0; i < report->finding_count; i++)
        free(report->findings[i].point_name);
    free(report->findings);
}
