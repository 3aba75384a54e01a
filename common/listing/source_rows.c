#include "common/listing/source_rows.h"

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/array.h"

enum { CONTEXT_LINES = 3, TAB_WIDTH = 8, SHOWN_COLUMNS = 400, FILE_BYTES_MAX = 64 << 20 };

/* Of the function's FLOPs and bytes. A line with less, and no time, is not worth its room. */
#define WORK_SHARE_MIN 0.001

struct marked_line {
    const char *path; /* not terminated at its end */
    int path_length;
    struct listing_row row;
};

struct marked_lines {
    struct marked_line *items;
    size_t count;
};

static int mark(struct marked_lines *lines, const char *place, struct listing_row row)
{
    const char *colon = strrchr(place, ':');

    if (!colon)
        return 0;
    row.number = strtoull(colon + 1, NULL, 10);
    return ARRAY_APPEND(lines->items, lines->count,
                        ((struct marked_line){ place, (int)(colon - place), row }));
}

static int compare_paths(const struct marked_line *a, const struct marked_line *b)
{
    return a->path_length != b->path_length ? COMPARE(a->path_length, b->path_length)
                                            : memcmp(a->path, b->path, (size_t)a->path_length);
}

static int compare_lines(const void *left, const void *right)
{
    const struct marked_line *a = left, *b = right;
    int order = compare_paths(a, b);

    return order ? order : COMPARE(a->row.number, b->row.number);
}

static void add_to_row(struct listing_row *sum, const struct listing_row *row)
{
    sum->share += row->share;
    sum->flops += row->flops;
    sum->bytes += row->bytes;
    if (row->loop)
        sum->loop = row->loop;
}

/* Leaves each line once, in order. A compiler adds a loop for the last few elements to a vectorised
 * one, which must not cost the line's counts their standing. */
static void merge_lines(struct marked_lines *lines, double all_work)
{
    size_t kept = 0;

    if (lines->count)
        qsort(lines->items, lines->count, sizeof(*lines->items), compare_lines);
    for (size_t first = 0, end = 0; first < lines->count; first = end) {
        struct marked_line sum = lines->items[first];
        double apportioned = 0;

        sum.row = (struct listing_row){ .number = sum.row.number };
        for (; end < lines->count && compare_lines(&sum, &lines->items[end]) == 0; end++) {
            const struct listing_row *row = &lines->items[end].row;

            add_to_row(&sum.row, row);
            apportioned += row->is_apportioned ? row->flops + row->bytes : 0;
        }
        double work = sum.row.flops + sum.row.bytes;
        sum.row.is_apportioned = apportioned > APPORTIONED_SHARE_NOTABLE * work;
        if (sum.row.share > 0 || sum.row.loop || work > WORK_SHARE_MIN * all_work)
            lines->items[kept++] = sum;
    }
    lines->count = kept;
}

static int mark_lines(const struct listed_code *code, const struct line_works *works,
                      struct marked_lines *lines)
{
    double all_work = 0;
    int result = 0;

    for (size_t i = 0; result == 0 && i < code->spots.count; i++) {
        const struct hot_spot *spot = &code->spots.items[i];

        result = mark(lines, spot->line, (struct listing_row){ .share = spot->share });
    }
    for (size_t i = 0; result == 0 && i < works->count; i++) {
        const struct line_work *work = &works->items[i];

        all_work += work->flops + work->bytes;
        result = mark(lines, work->line,
                      (struct listing_row){ .flops = work->flops,
                                            .bytes = work->bytes,
                                            .is_apportioned = work->is_apportioned });
    }
    for (size_t i = 0; result == 0 && i < code->loops->count; i++) {
        const struct point *loop = &code->loops->items[i];

        if (code_place_is_in(&loop->place, code->place))
            result = mark(lines, loop->place.loop, (struct listing_row){ .loop = loop });
    }
    merge_lines(lines, all_work);
    return result;
}

/* Without its end, and with spaces for its tabs. */
static char *tidy_line(const char *line)
{
    char tidy[SHOWN_COLUMNS + TAB_WIDTH];
    size_t length = 0;

    for (; *line && *line != '\n' && *line != '\r' && length < SHOWN_COLUMNS; line++) {
        tidy[length++] = (char)(*line == '\t' ? ' ' : *line);
        while (*line == '\t' && length % TAB_WIDTH)
            tidy[length++] = ' ';
    }
    return strndup(tidy, length);
}

static int append_row(struct listing_part *part, struct listing_row row)
{
    row.follows_gap = part->row_count && row.number > part->rows[part->row_count - 1].number + 1;
    return listing_part_append(part, row);
}

/* The marks are those of one file, in order. `source` may be NULL, or end before them. */
static int add_rows(FILE *source, const struct marked_line *next, const struct marked_line *end,
                    struct listing_part *part)
{
    uint64_t shown_until = 0;
    char *line = NULL;
    size_t size = 0;
    int result = 0;

    for (uint64_t number = 1; result == 0 && source && (next < end || number <= shown_until) &&
                              getline(&line, &size, source) >= 0;
         number++) {
        struct listing_row row = { .number = number };

        if (next < end && next->row.number <= number) {
            add_to_row(&row, &next->row);
            row.is_apportioned = next++->row.is_apportioned;
            shown_until = number + CONTEXT_LINES;
        }
        if (number > shown_until && number + CONTEXT_LINES < next->row.number)
            continue;
        row.text = tidy_line(line);
        result = row.text ? append_row(part, row) : -ENOMEM;
    }
    for (; result == 0 && next < end; next++)
        result = append_row(part, next->row);
    free(line);
    return result;
}

/* The name comes from a file that anyone may have written. Opening a FIFO or a device can block,
 * and the files of /proc, which have no size, tell of this process. Returns NULL with errno set. */
static FILE *open_source(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) || status.st_size == 0 || status.st_size > FILE_BYTES_MAX) {
        errno = status.st_size > FILE_BYTES_MAX ? EFBIG : ENODATA;
        return NULL;
    }
    return fopen(path, "re");
}

static int make_part(const struct marked_line *first, const struct marked_line *end,
                     bool reads_file, struct listing_part *part)
{
    part->path = strndup(first->path, (size_t)first->path_length);
    if (!part->path)
        return -ENOMEM;
    FILE *source = reads_file ? open_source(part->path) : NULL;
    part->error = reads_file && !source ? -errno : 0;
    int result = add_rows(source, first, end, part);
    if (source)
        fclose(source);
    return result;
}

int source_rows_make(const struct listed_code *code, const struct line_works *works,
                     bool reads_files, struct listing_part **parts, size_t *part_count)
{
    struct marked_lines lines = { 0 };
    int result = mark_lines(code, works, &lines);

    for (size_t first = 0, end = 0; result == 0 && first < lines.count; first = end) {
        while (end < lines.count && compare_paths(&lines.items[first], &lines.items[end]) == 0)
            end++;
        result = ARRAY_APPEND(*parts, *part_count, (struct listing_part){ 0 });
        if (result == 0)
            result = make_part(lines.items + first, lines.items + end, reads_files,
                               &(*parts)[*part_count - 1]);
    }
    free(lines.items);
    return result;
}
