/* The report for a terminal: the ranking, then what to do about each point. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/formats/table.h"
#include "cli/formats/time_phrases.h"
#include "cli/formats/verdict_notes.h"
#include "cli/report/formats.h"
#include "cli/report/parallel_time.h"
#include "common/analysis/first_steps.h"
#include "common/analysis/remainder.h"
#include "common/base/text.h"

/* Of the run's time. */
#define TOLD_REMAINDER_SHARE 0.05

enum { NAME_COLUMN_MAX = 40, INDENT = 4 };

static void print_heading(FILE *file, const struct report *report)
{
    const struct stored_run *run = opened_run_stored(report->run);
    const struct view *view = report->analysis.view;
    struct phrase parts = phrase_for_time_parts(view->total_parts, view->total_s, NAN);

    paragraph_print(file, INDENT, "%s%srun %s of %s", run->name, *run->name ? ": " : "", run->id,
                    run->date);
    if (*run->command)
        paragraph_print(file, INDENT, "Command: %s", run->command);
    paragraph_print(file, INDENT, "Machine: %s; backend: %s", run->machine, run->backend);
    if (*parts.text)
        paragraph_print(file, INDENT, "Time: %s; %s", phrase_for_seconds(view->total_s).text,
                        parts.text);
    struct phrase outside = phrase_for_time_outside(view->outside_regions_s, view->total_s);
    if (*outside.text)
        paragraph_print(file, INDENT, "Outside %s: %s",
                        report->region ? report->region : "all regions", outside.text);
    if (*outside.text && !report->region)
        fputs("    To see that time too, profile with --ignore-regions.\n", file);
    fputc('\n', file);
}

static void add_row(struct table *table, const struct analysed_point *analysed, size_t rank)
{
    const struct point *point = analysed->point;
    char *title = point_title(point);

    table_add(table, "%zu", rank + 1);
    table_add_all(
        table,
        (const char *[]){
            phrase_for_name(title ?: point->name, NAME_COLUMN_MAX).text,
            phrase_for_seconds(point->runtime_s).text, phrase_for_share(analysed->share).text,
            phrase_for_range(point_shown_range(point, MEASURE_INTENSITY)).text,
            phrase_for_range(point_shown_range(point, MEASURE_FLOPS_PER_SECOND)).text, NULL });
    free(title);
    if (has_verdict(analysed))
        table_add(table, "%sx%s", phrase_for_number(analysed->verdict.headroom).text,
                  analysed->verdict.scaled ? "*" : "");
    else
        table_add(table, "n/a");
    table_add(table, "%s", phrase_for_seconds(analysed_saving(analysed)).text);
    table_add(table, "%s",
              analysed->advice.count ? cause_texts[analysed->advice.findings->cause].title : "n/a");
    table_add(table, "%s", phrase_for_caveats(point->quality, &analysed->verdict).text);
}

static void print_place(FILE *file, const struct code_place *place)
{
    if (place->function && (*place->loop || *place->source))
        paragraph_print(file, INDENT, "%*sAt %s%s%s", INDENT, "",
                        *place->loop ? place->loop : place->source,
                        *place->inlined ? ", inlined from " : "", place->inlined);
}

static void print_entry(FILE *file, const struct call_tree *tree, const struct code_place *place)
{
    const struct call_node *entry =
        place->function ? call_tree_find_entry(tree, place->function) : NULL;

    if (!entry)
        return;
    char *called = function_short_name(entry->function, ""),
         *caller = function_short_name(tree->nodes[entry->parent].function, "");
    if (called && caller)
        paragraph_print(file, INDENT, "%*sUnder the call of %s by %s%s%s.", INDENT, "", called,
                        caller, *entry->call_line ? " at " : "", text_base_name(entry->call_line));
    free(called);
    free(caller);
}

static void print_time(FILE *file, const struct point *point)
{
    struct phrase parts =
        phrase_for_time_parts(point->time_parts, point->runtime_s, point->overhead_s);

    if (*parts.text && !time_is_all_limit(point->time_parts, point->runtime_s))
        paragraph_print(file, INDENT, "%*sTime: %s.", INDENT, "", parts.text);
}

static void print_limit(FILE *file, const struct analysed_point *analysed, double total_s)
{
    const struct verdict *verdict = &analysed->verdict;
    double share = point_ratio(analysed->saving_s, total_s);
    char of_run[48] = "";

    if (!isnan(share))
        snprintf(of_run, sizeof(of_run), ", %.20s of the run", phrase_for_share(share).text);
    if (analysed->mostly != TIME_OWN)
        paragraph_print(
            file, INDENT, "%*sLimit: %s. With its own work at a roof it would save only %s%s.",
            INDENT, "", verdict->limit, phrase_for_seconds(analysed->saving_s).text, of_run);
    else
        paragraph_print(
            file, INDENT, "%*sLimit: %s (%s %s on %u thread%s%s). Reaching it would save %s%s.",
            INDENT, "", verdict->limit, isa_names[verdict->isa], data_type_names[verdict->type],
            verdict->roof_threads, verdict->roof_threads == 1 ? "" : "s",
            *verdict->doubt ? ", a doubtful roof" : "", phrase_for_seconds(analysed->saving_s).text,
            of_run);
}

static struct phrase phrase_for_gain(const struct finding *finding, double total_s)
{
    struct phrase gain = { "" };
    double share = point_ratio(finding->saving_s, total_s);

    if (finding->speedup >= TOLD_SPEEDUP_MIN && share > 0)
        snprintf(gain.text, sizeof(gain.text), "about %.2gx, %.20s of the run", finding->speedup,
                 phrase_for_share(share).text);
    return gain;
}

static void print_finding(FILE *file, const struct finding *finding, double total_s)
{
    const char *title = cause_texts[finding->cause].title;
    const struct phrase gain = phrase_for_gain(finding, total_s);

    paragraph_print(file, INDENT + 2, "%*s%c%s: %s", INDENT, "", toupper(*title), title + 1,
                    finding->evidence);
    paragraph_print(file, INDENT + 2, "%*sTry: %s", INDENT + 2, "", finding->remedy);
    if (*gain.text)
        fprintf(file, "%*sPredicted gain: %s.\n", INDENT + 2, "", gain.text);
}

static void print_advice(FILE *file, const struct report *report, size_t rank)
{
    const struct analysed_point *analysed = &report->ranking.items[rank];
    double total_s = report->analysis.view->total_s;

    fputc('\n', file);
    paragraph_print(file, INDENT, "%2zu. %s", rank + 1, analysed->point->name);
    print_place(file, &analysed->point->place);
    print_entry(file, &report->calls, &analysed->point->place);
    print_time(file, analysed->point);
    if (has_verdict(analysed) && !analysed->advice.is_from_loops)
        print_limit(file, analysed, total_s);
    for (size_t i = 0; i < analysed->advice.count; i++) {
        const struct finding *finding = &analysed->advice.findings[i];

        if (is_worth_saving(&report->analysis, finding->saving_s) ||
            (i == 0 && finding->is_at_limit))
            print_finding(file, finding, total_s);
    }
}

static bool has_news(const struct analysis *analysis, const struct analysed_point *analysed)
{
    const struct advice *advice = &analysed->advice;
    bool has_any =
        !isnan(analysed->point->overhead_s) || (advice->count && advice->findings->is_at_limit);

    for (size_t i = 0; i < advice->count; i++)
        has_any |= is_worth_saving(analysis, advice->findings[i].saving_s);
    return has_any && is_worth_explaining(analysed);
}

static void print_first_steps(FILE *file, const struct report *report)
{
    const struct first_steps steps = first_steps_of(&report->analysis);

    if (steps.count)
        fputs("Do first:\n", file);
    for (const struct first_step *step = steps.items; step < steps.items + steps.count; step++) {
        const struct finding *finding = &step->finding;
        const struct point *point = &report->analysis.view->points.items[step->point_index];
        bool has_line = strchr(finding->loop, ':') && !strstr(finding->loop, "::") &&
                        !strstr(point->name, finding->loop);
        char *title = point_title(point);

        paragraph_print(
            file, INDENT, "  - %s%s%s: %s; would save %s of the run. %s",
            phrase_for_name(title ?: point->name, NAME_COLUMN_MAX).text, has_line ? ", " : "",
            has_line ? finding->loop : "", cause_texts[finding->cause].title,
            phrase_for_share(point_ratio(finding->saving_s, report->analysis.view->total_s)).text,
            finding->remedy);
        free(title);
    }
    if (steps.count)
        fputc('\n', file);
}

static void print_remainder(FILE *file, const struct report *report)
{
    const struct view *view = report->analysis.view, *libraries;
    const struct point *last =
        view->points.count ? &view->points.items[view->points.count - 1] : NULL;
    struct table table = { .alignments = "lrrr" };

    if (!last || !point_is_remainder(view, last) ||
        !(last->runtime_s >= TOLD_REMAINDER_SHARE * view->total_s) ||
        opened_run_view(report->run, AGGREGATE_LIBRARY, &libraries) != 0)
        return;
    const struct remainder remainder = remainder_by_library(&view->points, &libraries->points);
    if (remainder.count == 0)
        return;
    fputs("\nThe functions of (other) are in these files. Times are summed over all threads.\n",
          file);
    table_add_all(&table, (const char *[]){ "    File", "Time", "FLOPs", "Bytes", NULL });
    for (size_t i = 0; i < remainder.count; i++) {
        const struct call_totals *totals = &remainder.parts[i].totals;

        table_add(&table, "    %s", remainder.parts[i].name);
        table_add_all(&table, (const char *[]){ phrase_for_seconds(totals->seconds).text,
                                                phrase_for_count(totals->flops).text,
                                                phrase_for_count(totals->bytes).text, NULL });
    }
    table_print(&table, file);
}

static void print_instruction_note(FILE *file, const struct analysis *analysis)
{
    double peak = analysis->instruction_peak.usual.rate;

    fputc('\n', file);
    if (peak > 0)
        paragraph_print(
            file, 2,
            "This roofline counts instructions in the place of FLOPs. Its peak is the %s "
            "Ginstr/s that the benchmark measured on one core.",
            phrase_for_number(peak / 1e9).text);
    else
        paragraph_print(file, 2,
                        "This roofline counts instructions in the place of FLOPs. There is no "
                        "headroom until 'carm benchmark' has measured the instruction rate.");
}

static void print_notes(FILE *file, const struct ranking *ranking, size_t shown)
{
    uint32_t quality = 0;
    bool any_scaled = false, any_bound = false;
    struct verdict_notes notes = { 0 };

    for (size_t rank = 0; rank < shown; rank++) {
        const struct analysed_point *analysed = &ranking->items[rank];

        quality |= analysed->point->quality;
        any_scaled |= analysed->verdict.scaled;
        any_bound |= analysed->verdict.is_bound;
        verdict_notes_add(&notes, analysed->point, analysed->status, &analysed->verdict);
    }
    if (quality || any_scaled || any_bound || notes.count)
        fputc('\n', file);
    if (any_bound)
        paragraph_print(file, 2,
                        "\"at most\": which levels served the bytes is not known, so the "
                        "limit is the lowest roof that fits.");
    if (any_scaled)
        paragraph_print(file, 2, SCALED_ROOF_NOTE);
    for (size_t i = 0; i < notes.count; i++)
        paragraph_print(file, 2, "%s", notes.items[i]);
    quality_print_legend(file, quality);
}

int report_write_text(FILE *file, const void *context)
{
    const struct report *report = context;
    const struct ranking *ranking = &report->ranking;
    struct table table = { .alignments = "rlrrrrrrll" };
    size_t shown = MIN(ranking->count, report->top);
    bool is_of_flops = report->roofline == ROOFLINE_OF_FLOPS;

    print_heading(file, report);
    print_first_steps(file, report);
    table_add_all(&table,
                  (const char *[]){ " #", aggregation_title(report->analysis.view->aggregation),
                                    "Time", "Share", is_of_flops ? "FLOP/Byte" : "Instr/Byte",
                                    is_of_flops ? "GFLOP/s" : "Ginstr/s", "Headroom", "To save",
                                    "Cause", "", NULL });
    for (size_t rank = 0; rank < shown; rank++)
        add_row(&table, &ranking->items[rank], rank);
    int result = table_print(&table, file);
    if (shown < ranking->count)
        fprintf(file, "and %zu more; --top %zu shows all\n", ranking->count - shown,
                ranking->count);
    for (size_t rank = 0; rank < shown; rank++) {
        if (has_news(&report->analysis, &ranking->items[rank]))
            print_advice(file, report, rank);
    }
    print_remainder(file, report);
    if (result == 0)
        result = parallel_time_print(file, report->analysis.view);
    if (!is_of_flops)
        print_instruction_note(file, &report->analysis);
    print_notes(file, ranking, shown);
    if (analysis_note_on_rates(&report->analysis)) {
        fputc('\n', file);
        paragraph_print(file, 2, "%s", analysis_note_on_rates(&report->analysis));
    }
    return result;
}
