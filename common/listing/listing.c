#include "common/listing/listing.h"

#include <sys/stat.h>
#include <time.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/listing/instruction_rows.h"
#include "common/listing/source_rows.h"

/* A run's date has whole seconds. */
static bool has_changed(const char *path, const struct stored_run *run)
{
    struct tm date = { .tm_isdst = -1 };
    struct stat status;

    return strptime(run->date, "%Y-%m-%dT%H:%M:%S", &date) && stat(path, &status) == 0 &&
           status.st_mtime > mktime(&date);
}

static bool has_lines(const struct hot_spots *spots)
{
    for (size_t i = 0; i < spots->count; i++) {
        if (*spots->items[i].line)
            return true;
    }
    return false;
}

static char *word_hint(const char *path)
{
    if (text_starts_with(path, "/usr/") || text_starts_with(path, "/lib"))
        return text_format("%s has no source lines. On Debian, find its package with 'dpkg -S %s', "
                           "install that name with -dbgsym, and profile again",
                           path, text_base_name(path));
    return text_format("%s has no source lines; build it with -g, and profile again", path);
}

static int compare_longest_first(const void *left, const void *right)
{
    const struct listing_part *a = left, *b = right;

    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->path, b->path);
}

/* The instructions of a program that was built again are not those that were counted. */
static int add_source(const struct listed_run *run, const struct listed_code *code,
                      bool reads_files, struct listing *listing)
{
    struct line_works works = { 0 };
    int result = 0;

    if (reads_files && code->spots.path && has_lines(&code->spots) &&
        !has_changed(code->spots.path, run->stored))
        result = line_works_find(run->rows, code->place, &code->spots, &works);
    if (result == 0)
        result = source_rows_make(code, &works, reads_files, &listing->parts, &listing->part_count);
    if (result == 0 && listing->part_count)
        qsort(listing->parts, listing->part_count, sizeof(*listing->parts), compare_longest_first);
    line_works_clear(&works);
    return result;
}

static int add_instructions(const struct listed_code *code, struct listing *listing)
{
    if (ARRAY_APPEND(listing->parts, listing->part_count, (struct listing_part){ 0 }))
        return -ENOMEM;
    return instruction_rows_make(code, &listing->parts[listing->part_count - 1]);
}

int listing_make(const struct listed_run *run, const struct point *function, enum listing_text text,
                 struct listing *listing)
{
    struct listed_code code = { .place = &function->place, .loops = &run->loops->view->points };
    bool reads_files = text != LISTING_WITHOUT_TEXT;
    int result = hot_spots_find(run->rows, code.place, function->includes_callees, &code.spots);
    bool is_in_file = code.spots.path && *code.spots.path == '/';

    *listing = (struct listing){ .function = function, .samples = code.spots.samples };
    if (result == 0 && text != LISTING_OF_INSTRUCTIONS)
        result = add_source(run, &code, reads_files, listing);
    if (result == 0 && reads_files && is_in_file && !listing_has_text(listing))
        result = add_instructions(&code, listing);
    if (is_in_file && !has_lines(&code.spots) && !path_is_c_library(code.spots.path))
        listing->hint = word_hint(code.spots.path);
    else if (is_in_file && text == LISTING_OF_SOURCE && has_changed(code.spots.path, run->stored))
        listing->hint = text_format("%s has changed since the run, so the lines have no FLOPs or "
                                    "bytes; profile it again",
                                    code.spots.path);
    for (size_t i = 0; result == 0 && reads_files && i < listing->part_count; i++)
        listing->parts[i].has_changed = has_changed(listing->parts[i].path, run->stored);
    free(code.spots.items);
    return result;
}

void listing_clear(struct listing *listing)
{
    for (size_t i = 0; i < listing->part_count; i++)
        listing_part_clear(&listing->parts[i]);
    free(listing->parts);
    free(listing->hint);
    *listing = (struct listing){ 0 };
}

bool listing_has_text(const struct listing *listing)
{
    for (size_t i = 0; i < listing->part_count; i++) {
        if (listing_part_has_text(&listing->parts[i]))
            return true;
    }
    return false;
}

char *listing_part_warning(const struct listing_part *part)
{
    if (part->error && part->has_instructions)
        return text_format("cannot run objdump: %s; install binutils, which has it",
                           strerror(-part->error));
    if (part->error)
        return text_format("cannot read %s, which has %.0f%% of the function's time: %s",
                           part->path, 100 * part->share, strerror(-part->error));
    if (part->has_instructions && part->row_count == 0)
        return text_format("objdump cannot read %s; list the function on a host that has that file",
                           part->path);
    if (part->has_changed)
        return text_format(
            "%s has changed since the run, so its lines may not fit the figures; profile it again",
            part->path);
    return NULL;
}

void listing_advise(const struct listed_run *run, const struct point *loop, struct advice *advice)
{
    struct analysed_point analysed;

    analyse_point(run->loops, loop, &analysed);
    advice->count = 0;
    for (size_t i = 0; is_worth_explaining(&analysed) && i < analysed.advice.count; i++) {
        const struct finding *finding = &analysed.advice.findings[i];

        if (i == 0 || is_worth_saving(run->loops, finding->saving_s))
            advice->findings[advice->count++] = *finding;
    }
}
