/* A function's lines, file by file. */
#include <errno.h>
#include <string.h>

#include "cli/annotate/listing.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"

enum { CONTEXT_LINES = 3, TAB_WIDTH = 8, SHOWN_COLUMNS = 400 };

/* One that has samples, or a loop. */
struct marked_line {
    const char *place; /* file:line */
    int path_length;
    unsigned long number;
    double share;
};

struct marked_lines {
    struct marked_line *items;
    size_t count;
};

static int mark(struct marked_lines *lines, const char *place, double share)
{
    const char *colon = strrchr(place, ':');

    if (!colon)
        return 0;
    const struct marked_line line = { place, (int)(colon - place), strtoul(colon + 1, NULL, 10),
                                      share };
    return ARRAY_APPEND(lines->items, lines->count, line);
}

static int compare_paths(const struct marked_line *a, const struct marked_line *b)
{
    return a->path_length != b->path_length ? COMPARE(a->path_length, b->path_length)
                                            : memcmp(a->place, b->place, (size_t)a->path_length);
}

static int compare_lines(const void *left, const void *right)
{
    const struct marked_line *a = left, *b = right;
    int order = compare_paths(a, b);

    return order ? order : COMPARE(a->number, b->number);
}

static int mark_lines(const struct listing *listing, struct marked_lines *lines)
{
    const struct points *loops = &listing->loops->view->points;
    int result = 0;

    for (size_t i = 0; result == 0 && i < listing->spots.count; i++)
        result = mark(lines, listing->spots.items[i].line, listing->spots.items[i].share);
    for (size_t i = 0; result == 0 && i < loops->count; i++) {
        if (listing_has_loop(listing, &loops->items[i]))
            result = mark(lines, loops->items[i].place.loop, 0);
    }
    if (lines->count)
        qsort(lines->items, lines->count, sizeof(*lines->items), compare_lines);
    return result;
}

/* Without its end, and with spaces for its tabs. */
static void tidy_line(const char *line, char tidy[SHOWN_COLUMNS + TAB_WIDTH + 1])
{
    size_t length = 0;

    for (; *line && *line != '\n' && *line != '\r' && length < SHOWN_COLUMNS; line++) {
        tidy[length++] = (char)(*line == '\t' ? ' ' : *line);
        while (*line == '\t' && length % TAB_WIDTH)
            tidy[length++] = ' ';
    }
    tidy[length] = '\0';
}

/* The marks are those of one file, in order. */
static void print_lines(FILE *file, const struct listing *listing, FILE *source,
                        const struct marked_line *next, const struct marked_line *end)
{
    unsigned long last_marked = 0, last_shown = 0;
    char *line = NULL, label[24], tidy[SHOWN_COLUMNS + TAB_WIDTH + 1];
    size_t size = 0;

    for (unsigned long number = 1; (next < end || number <= last_marked + CONTEXT_LINES) &&
                                   getline(&line, &size, source) >= 0;
         number++) {
        const char *place = NULL;
        double share = 0;

        for (; next < end && next->number <= number; next++) {
            place = next->place;
            share += next->share;
            last_marked = number;
        }
        bool is_near = (last_marked && number <= last_marked + CONTEXT_LINES) ||
                       (next < end && number + CONTEXT_LINES >= next->number);
        if (!is_near)
            continue;
        if (last_shown && number > last_shown + 1)
            listing_print_row(file, listing, 0, NULL, "...", "");
        snprintf(label, sizeof(label), "%lu", number);
        tidy_line(line, tidy);
        listing_print_row(file, listing, share, place, label, tidy);
        last_shown = number;
    }
    free(line);
}

/* Returns whether the file could be read. */
static bool print_file(FILE *file, const struct listing *listing, const struct marked_line *first,
                       const struct marked_line *end)
{
    char *path = strndup(first->place, (size_t)first->path_length);
    FILE *source = path ? fopen(path, "re") : NULL;
    double share = 0;

    for (const struct marked_line *line = first; line < end; line++)
        share += line->share;
    if (source) {
        listing_warn_if_changed(listing, path);
        listing_print_heading(file, path);
        print_lines(file, listing, source, first, end);
        fclose(source);
    } else if (path) {
        log_warning("cannot read %s, which has %.0f%% of the function's time: %s", path,
                    100 * share, strerror(errno));
    }
    free(path);
    return source != NULL;
}

int listing_print_source(FILE *file, const struct listing *listing)
{
    struct marked_lines lines = { 0 };
    int result = mark_lines(listing, &lines);
    bool has_printed = false;

    for (size_t first = 0, end = 0; result == 0 && first < lines.count; first = end) {
        while (end < lines.count && compare_paths(&lines.items[first], &lines.items[end]) == 0)
            end++;
        has_printed |= print_file(file, listing, lines.items + first, lines.items + end);
    }
    free(lines.items);
    return result || has_printed ? result : -ENODATA;
}
