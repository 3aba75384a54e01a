#include "cli/annotate/printing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/formats/table.h"
#include "common/base/text.h"
#include "common/console/log.h"

#define ROW_FORMAT "%9s %6s %8s %8s %1s %7s  %s\n"

enum { FINDING_INDENT = 12 };

static void print_loop(FILE *file, const struct listed_run *run, const struct point *loop)
{
    struct advice advice;

    if (!isnan(loop->flops))
        paragraph_print(file, FINDING_INDENT + 2,
                        "%*s^ This loop, without those inside it: %s, %s FLOPs and %s bytes.",
                        FINDING_INDENT, "", phrase_for_seconds(loop->runtime_s).text,
                        phrase_for_count(loop->flops).text, phrase_for_count(loop->bytes).text);
    listing_advise(run, loop, &advice);
    for (size_t i = 0; i < advice.count; i++) {
        const struct finding *finding = &advice.findings[i];
        char gain[48] = "";

        if (finding->speedup >= TOLD_SPEEDUP_MIN)
            snprintf(gain, sizeof(gain), " Predicted gain: about %.2gx.", finding->speedup);
        paragraph_print(file, FINDING_INDENT + 2, "%*s^ This loop, %s: %s %s%s", FINDING_INDENT, "",
                        cause_texts[finding->cause].title, finding->evidence, finding->remedy,
                        gain);
    }
}

static void print_row(FILE *file, const struct listing_part *part, const struct listing_row *row,
                      double function_s)
{
    char *with_line =
        row->line ? text_format("%-44s %s", row->text, text_base_name(row->line)) : NULL;
    char *printable = text_for_terminal(with_line ?: row->text ?: ""), label[24];

    if (part->has_instructions)
        snprintf(label, sizeof(label), "%" PRIx64, row->number);
    else
        snprintf(label, sizeof(label), "%" PRIu64, row->number);
    if (row->follows_gap)
        fprintf(file, ROW_FORMAT, "", "", "", "", "", "...", "");
    fprintf(file, ROW_FORMAT,
            row->share > 0 ? phrase_for_seconds(row->share * function_s).text : "",
            row->share > 0 ? phrase_for_share(row->share).text : "",
            row->flops > 0 ? phrase_for_count(row->flops).text : "",
            row->bytes > 0 ? phrase_for_count(row->bytes).text : "", row->is_apportioned ? "~" : "",
            label, printable ?: "");
    free(printable);
    free(with_line);
}

/* Returns whether any of its rows is apportioned. */
static bool print_part(FILE *file, const struct listed_run *run, const struct listing_part *part,
                       double function_s)
{
    char *path = text_for_terminal(part->path);
    bool is_apportioned = false;

    fputc('\n', file);
    fprintf(file, ROW_FORMAT, "Time", "Share", part->has_instructions ? "" : "FLOPs",
            part->has_instructions ? "" : "Bytes", "", "", path ?: "");
    free(path);
    for (const struct listing_row *row = part->rows; row < part->rows + part->row_count; row++) {
        print_row(file, part, row, function_s);
        if (row->loop)
            print_loop(file, run, row->loop);
        is_apportioned |= row->is_apportioned;
    }
    return is_apportioned;
}

void listing_print(FILE *file, const struct listed_run *run, const struct listing *listing)
{
    bool is_apportioned = false;

    for (size_t i = 0; i < listing->part_count; i++) {
        char *warning = listing_part_warning(&listing->parts[i]);

        fflush(file);
        if (warning)
            log_warning("%s", warning);
        free(warning);
        if (listing_part_has_text(&listing->parts[i]))
            is_apportioned |=
                print_part(file, run, &listing->parts[i], listing->function->runtime_s);
    }
    if (is_apportioned)
        fputs("\n~: its FLOPs and bytes are apportioned by the samples. The others are counted.\n",
              file);
    fflush(file);
}
