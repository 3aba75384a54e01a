/* The report for a terminal: the ranking, then what to do about each point. */
#include <ctype.h>
#include <sys/param.h>

#include "cli/formats/table.h"
#include "cli/formats/time_words.h"
#include "cli/report/analysis.h"
#include "cli/report/formats.h"
#include "common/base/text.h"

enum { NAME_COLUMN_MAX = 40, INDENT = 4 };

/* Advice on a point with less of the run's time would bury that on the others. */
#define EXPLAINED_SHARE_MIN 0.01

static double share_of(const struct analysis *analysis, double seconds)
{
    return point_ratio(seconds, analysis->marks->total_s);
}

static void print_heading(FILE *file, const struct analysis *analysis)
{
    const struct stored_run *run = analysis->run->stored;
    const struct marks *marks = analysis->marks;
    struct words parts = words_for_time_parts(marks->total_parts, marks->total_s, NAN);

    paragraph_print(file, INDENT, "%s%srun %s of %s", run->name, *run->name ? ": " : "", run->id,
                    run->date);
    if (*run->command)
        paragraph_print(file, INDENT, "Command: %s", run->command);
    paragraph_print(file, INDENT, "Machine: %s; backend: %s", analysis->run->machine->name,
                    run->backend);
    if (*parts.text)
        paragraph_print(file, INDENT, "Time: %s; %s", words_for_seconds(marks->total_s).text,
                        parts.text);
    fputc('\n', file);
}

static void add_row(struct table *table, const struct analysis *analysis, size_t rank)
{
    const struct ranked_point *point = &analysis->points[rank];
    const struct mark *mark = point->mark;

    table_add(table, "%zu", rank + 1);
    table_add_all(table,
                  (const char *[]){ words_for_name(point->name, NAME_COLUMN_MAX).text,
                                    words_for_seconds(mark->seconds).text,
                                    words_for_share(share_of(analysis, mark->seconds)).text,
                                    words_for_number(mark->intensity).text,
                                    words_for_number(mark->flops_per_second / 1e9).text, NULL });
    if (point_is_judged(point))
        table_add(table, "%sx%s", words_for_number(point->verdict.headroom).text,
                  point->verdict.scaled ? "*" : "");
    else
        table_add(table, "n/a");
    table_add(table, "%s", words_for_seconds(point->saving_s).text);
    table_add(table, "%s",
              point->advice.count ? cause_words[point->advice.findings->cause].title : "n/a");
    table_add(table, "%s%s%s", mark->quality ? "[" : "",
              words_for_quality(mark->quality, ", ").text, mark->quality ? "]" : "");
}

static void print_place(FILE *file, const struct code_place *place)
{
    if (place->function && (*place->loop || *place->source))
        paragraph_print(file, INDENT, "%*sAt %s%s%s", INDENT, "",
                        *place->loop ? place->loop : place->source,
                        *place->inlined ? ", inlined from " : "", place->inlined);
}

static void print_time(FILE *file, const struct mark *mark)
{
    struct words words = words_for_time_parts(mark->time_parts, mark->seconds, mark->overhead_s);

    if (*words.text && !time_is_all_limit(mark->time_parts, mark->seconds))
        paragraph_print(file, INDENT, "%*sTime: %s.", INDENT, "", words.text);
}

/* `first_told` has, for each cause, the number of the point that gave its remedy; else 0. */
static void print_advice(FILE *file, const struct analysis *analysis, size_t rank,
                         size_t *first_told)
{
    const struct ranked_point *point = &analysis->points[rank];
    const struct verdict *verdict = &point->verdict;
    double share = share_of(analysis, point->saving_s);
    char of_run[48] = "";

    if (!isnan(share))
        snprintf(of_run, sizeof(of_run), ", %.20s of the run", words_for_share(share).text);
    fputc('\n', file);
    paragraph_print(file, INDENT, "%2zu. %s", rank + 1, point->name);
    print_place(file, &point->mark->place);
    print_time(file, point->mark);
    if (point_is_judged(point) && verdict_mostly(&point->mark->verdict_input) != TIME_OWN)
        paragraph_print(
            file, INDENT, "%*sLimit: %s. With its own work at a roof it would save only %s%s.",
            INDENT, "", verdict->limit, words_for_seconds(point->saving_s).text, of_run);
    else if (point_is_judged(point))
        paragraph_print(file, INDENT,
                        "%*sLimit: %s (%s %s on %u thread%s). Reaching it would save %s%s.", INDENT,
                        "", verdict->limit, isa_names[verdict->isa], data_type_names[verdict->type],
                        verdict->roof_threads, verdict->roof_threads == 1 ? "" : "s",
                        words_for_seconds(point->saving_s).text, of_run);
    for (size_t i = 0; i < point->advice.count; i++) {
        const struct finding *finding = &point->advice.findings[i];
        const struct cause_words *words = &cause_words[finding->cause];

        paragraph_print(file, INDENT + 2, "%*s%c%s: %s", INDENT, "", toupper(*words->title),
                        words->title + 1, finding->evidence);
        if (first_told[finding->cause])
            fprintf(file, "%*sTry: as for %zu.\n", INDENT + 2, "", first_told[finding->cause]);
        else
            paragraph_print(file, INDENT + 2, "%*sTry: %s", INDENT + 2, "", words->remedy);
        first_told[finding->cause] = first_told[finding->cause] ?: rank + 1;
    }
}

static void print_notes(FILE *file, const struct analysis *analysis, size_t shown)
{
    uint32_t quality = 0;
    bool any_scaled = false, any_bound = false;

    for (const struct ranked_point *point = analysis->points; point < analysis->points + shown;
         point++) {
        quality |= point->mark->quality;
        any_scaled |= point_is_judged(point) && point->verdict.scaled;
        any_bound |= point_is_judged(point) && text_starts_with(point->verdict.limit, "at most");
    }
    if (quality || any_scaled || any_bound)
        fputc('\n', file);
    if (any_bound)
        paragraph_print(file, 2,
                        "\"at most\": which levels served the bytes is not known, so the "
                        "limit is the lowest roof that fits.");
    if (any_scaled)
        paragraph_print(file, 2, "* The roof is scaled to the number of threads that were busy.");
    quality_print_legend(file, quality);
}

int report_write_text(FILE *file, const void *context)
{
    const struct analysis *analysis = context;
    struct table table = { .alignments = "rlrrrrrrll" };
    size_t shown = MIN(analysis->count, analysis->top), first_told[CAUSE_COUNT] = { 0 };

    print_heading(file, analysis);
    table_add_all(&table,
                  (const char *[]){ " #", point_title(analysis->mode), "Time", "Share", "FLOP/Byte",
                                    "GFLOP/s", "Headroom", "To save", "Cause", "", NULL });
    for (size_t rank = 0; rank < shown; rank++)
        add_row(&table, analysis, rank);
    int result = table_print(&table, file);
    if (shown < analysis->count)
        fprintf(file, "and %zu more; --top %zu shows all\n", analysis->count - shown,
                analysis->count);
    for (size_t rank = 0; rank < shown; rank++) {
        const struct ranked_point *point = &analysis->points[rank];

        if ((point->advice.count || !isnan(point->mark->overhead_s)) &&
            !(share_of(analysis, point->mark->seconds) < EXPLAINED_SHARE_MIN))
            print_advice(file, analysis, rank, first_told);
    }
    print_notes(file, analysis, shown);
    return result;
}
