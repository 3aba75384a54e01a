#include "cli/annotate/listing.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/formats/table.h"
#include "common/base/text.h"
#include "common/console/log.h"

#define ROW_FORMAT "%9s %6s %8s %8s  %7s  %s\n"

enum { FINDING_INDENT = 12 };

void listing_print_heading(FILE *file, const char *title)
{
    char *printable = text_for_terminal(title);

    fputc('\n', file);
    fprintf(file, ROW_FORMAT, "Time", "Share", "FLOPs", "Bytes", "", printable ?: "");
    free(printable);
}

bool listing_has_loop(const struct listing *listing, const struct point *point)
{
    const struct code_place *own = &listing->function->place, *place = &point->place;

    return place->function && *place->loop && strcmp(place->function, own->function) == 0 &&
           strcmp(place->module, own->module) == 0;
}

static const struct point *find_loop(const struct listing *listing, const char *loop)
{
    const struct points *points = &listing->loops->view->points;

    for (const struct point *point = points->items; loop && point < points->items + points->count;
         point++) {
        if (listing_has_loop(listing, point) && strcmp(point->place.loop, loop) == 0)
            return point;
    }
    return NULL;
}

static void print_findings(FILE *file, const struct analysis *analysis, const struct point *loop)
{
    struct analysed_point analysed;

    analyse_point(analysis, loop, &analysed);
    for (size_t i = 0; i < analysed.advice.count; i++) {
        const struct finding *finding = &analysed.advice.findings[i];
        char gain[48] = "";

        if (!is_worth_explaining(&analysed) ||
            (i > 0 && !is_worth_saving(analysis, finding->saving_s)))
            continue;
        if (finding->speedup >= TOLD_SPEEDUP_MIN)
            snprintf(gain, sizeof(gain), " Predicted gain: about %.2gx.", finding->speedup);
        paragraph_print(file, FINDING_INDENT + 2, "%*s^ This loop, %s: %s %s%s", FINDING_INDENT, "",
                        cause_texts[finding->cause].title, finding->evidence, finding->remedy,
                        gain);
    }
}

void listing_print_row(FILE *file, const struct listing *listing, double share, const char *loop,
                       const char *label, const char *text)
{
    const struct point *point = find_loop(listing, loop);
    char *printable = text_for_terminal(text);

    fprintf(file, ROW_FORMAT,
            share > 0 ? phrase_for_seconds(share * listing->function->runtime_s).text : "",
            share > 0 ? phrase_for_share(share).text : "",
            point ? phrase_for_count(point->flops).text : "",
            point ? phrase_for_count(point->bytes).text : "", label, printable ?: "");
    free(printable);
    if (point)
        print_findings(file, listing->loops, point);
}

/* A run's date has whole seconds. */
void listing_warn_if_changed(const struct listing *listing, const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0 && status.st_mtime > listing->run_time)
        log_warning(
            "%s has changed since the run, so its lines may not fit the figures; profile it again",
            path);
}
