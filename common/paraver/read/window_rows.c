#include "common/paraver/read/window_rows.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/decimal.h"
#include "common/paraver/read/digits.h"
#include "common/paraver/read/lines.h"

/* Between fields, with the quotes that a spreadsheet may add. */
#define GAPS "\t; \""
#define RUN_MARK ":CSV:RUNAPP:"

struct reader {
    struct prv_lines lines;
    const struct prv_trace *trace;
    struct prv_window_rows *file;
    struct prv_window *window;
    char mark;           /* the decimal one, once a number has shown it */
    size_t grouped_line; /* the first with a number that may be grouped, or 0 */
    bool mark_is_certain;
};

/* A path may hold colons, so a trace's suffix ends it where there is one. */
static char *end_of_path(char *path)
{
    char *end = strchrnul(path, ':');

    for (char *at = strstr(path, ".prv"); at; at = strstr(at + 1, ".prv")) {
        char *after = at + strlen(text_starts_with(at, ".prv.gz") ? ".prv.gz" : ".prv");

        if (*after == ':' || !*after)
            end = after;
    }
    return end;
}

static double range_end(const char *text)
{
    struct decimal number;

    return text && decimal_take(&text, true, &number) && !*text ? number.value : NAN;
}

static int read_header(struct reader *reader, char *path)
{
    struct prv_window *window = reader->window;

    for (char *end = path + strlen(path); end > path && strchr(GAPS ",", end[-1]); end--)
        end[-1] = '\0';
    char *rest = end_of_path(path);
    window->format.trace_path = strndup(path, (size_t)(rest - path));
    if (!window->format.trace_path)
        return -ENOMEM;
    rest += *rest == ':';
    const char *unit = strsep(&rest, ":"), *mode = strsep(&rest, ":");
    window->minimum = range_end(strsep(&rest, ":"));
    window->maximum = range_end(strsep(&rest, ":"));
    reader->file->has_header = true;

    window->format.unit = prv_units;
    while (window->format.unit->name &&
           strcasecmp(window->format.unit->name, *unit ? unit : "Microseconds") != 0)
        window->format.unit++;
    if (!window->format.unit->name)
        return PRV_BAD_LINE(&reader->lines,
                            "the time unit '%.40s' is unknown; save the window in Nanoseconds, "
                            "Microseconds, Milliseconds or Seconds",
                            unit);
    window->has_codes = !mode || !*mode || strcasecmp(mode, PRV_CODE_MODE) == 0;
    if (!window->has_codes && strcasecmp(mode, PRV_GRADIENT_MODE) != 0)
        return PRV_BAD_LINE(&reader->lines,
                            "the mode '%.60s' is not supported; in Paraver, paint the window as "
                            "code or as not-null gradient, and save it again",
                            mode);
    return 0;
}

static int check_mark(struct reader *reader, const struct decimal *number)
{
    if (!number->mark)
        return 0;
    if (reader->mark && reader->mark != number->mark)
        return PRV_BAD_LINE(&reader->lines, "the file has numbers with points and with commas, so "
                                            "one kind may group thousands; save it with decimal "
                                            "points and no grouping");
    reader->mark = number->mark;
    reader->mark_is_certain |= !number->may_be_grouped;
    if (number->may_be_grouped && !reader->grouped_line)
        reader->grouped_line = reader->lines.number;
    return 0;
}

static int bad_row(const struct reader *reader, const char *at)
{
    return PRV_BAD_LINE(&reader->lines,
                        "cannot read '%.30s' at column %td; a row is THREAD (as 1.2.1), START, "
                        "DURATION and VALUE, with tabs between them and no grouping of thousands",
                        at, at - reader->lines.text + 1);
}

static int read_numbers(struct reader *reader, const char *at, double numbers[PRV_COLUMNS])
{
    bool commas_separate = at[strspn(at, "\" ")] == ',';
    const char *gaps = commas_separate ? GAPS "," : GAPS;

    for (size_t column = 0; column < PRV_COLUMNS; column++) {
        unsigned *decimals = &reader->window->format.decimals[column];
        size_t gap = strspn(at, gaps);
        const char *field = at + gap;
        struct decimal number;

        at = field;
        if (!gap || !decimal_take(&at, !commas_separate || at[-1] == '"', &number) ||
            !strchr(gaps, *at))
            return bad_row(reader, field);
        if (check_mark(reader, &number))
            return -EINVAL;
        if (column != PRV_COLUMN_VALUE && number.value < 0)
            return PRV_BAD_LINE(&reader->lines, "a time is negative; save the window again");
        if (reader->lines.lacks_newline && !*at && number.decimals < *decimals)
            return PRV_BAD_LINE(&reader->lines,
                                "the file is truncated inside a number; save the window again");
        numbers[column] = number.value;
        *decimals = MAX(*decimals, MIN(number.decimals, PRV_DECIMALS_MAX));
    }
    at += strspn(at, gaps);
    return *at ? bad_row(reader, at) : 0;
}

static int read_row(struct reader *reader, const char *text)
{
    uint64_t application, task, thread;
    double numbers[PRV_COLUMNS];
    const char *at = text;

    if (!prv_take_number(&at, &application) || !prv_take(&at, '.') ||
        !prv_take_number(&at, &task) || !prv_take(&at, '.') || !prv_take_number(&at, &thread))
        return bad_row(reader, text);
    int64_t ordinal = prv_layout_find(&reader->trace->layout, application, task, thread);
    if (ordinal < 0)
        return PRV_BAD_LINE(&reader->lines,
                            "%s has no thread %.*s, so this is a window of another trace; save the "
                            "window from this one",
                            text_base_name(reader->trace->path), (int)MIN(at - text, 40), text);
    int result = read_numbers(reader, at, numbers);
    if (result)
        return result;
    struct prv_window_row row = { numbers[PRV_COLUMN_START], numbers[PRV_COLUMN_DURATION],
                                  numbers[PRV_COLUMN_VALUE], (uint32_t)ordinal,
                                  (uint32_t)reader->lines.number };
    return ARRAY_APPEND(reader->file->rows, reader->file->row_count, row);
}

static int read_line(struct reader *reader)
{
    char *text = reader->lines.text + strspn(reader->lines.text, GAPS ",");

    if (!*text)
        return 0;
    if (*text != '#')
        return reader->file->row_count == 0 && prv_is_heading(text) ? 0 : read_row(reader, text);
    char *mark = strcasestr(text, RUN_MARK);
    if (mark && (reader->file->has_header || reader->file->row_count))
        return PRV_BAD_LINE(&reader->lines, "a second window starts here; keep one in each file");
    return mark ? read_header(reader, mark + strlen(RUN_MARK)) : 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct prv_window_row *a = left, *b = right;
    int order = COMPARE(a->ordinal, b->ordinal);

    if (order == 0)
        order = COMPARE(a->start, b->start);
    if (order == 0)
        order = COMPARE(a->line, b->line);
    return order;
}

/* Paraver's files are in order, and qsort would take as much memory again. */
static void sort_rows(struct prv_window_rows *file)
{
    for (size_t i = 1; i < file->row_count; i++) {
        if (compare_rows(&file->rows[i - 1], &file->rows[i]) > 0) {
            qsort(file->rows, file->row_count, sizeof(*file->rows), compare_rows);
            return;
        }
    }
}

int prv_window_rows_read(const char *path, const struct prv_trace *trace,
                         struct prv_window_rows *file, struct prv_window *window,
                         struct prv_messages *messages)
{
    struct reader reader = { .trace = trace, .file = file, .window = window };

    *file = (struct prv_window_rows){ 0 };
    int result = prv_lines_open(&reader.lines, path, messages);
    if (result)
        return PRV_FAIL(messages, result,
                        "cannot read %s: %s; name a window that Paraver saved "
                        "as CSV",
                        path, strerror(-result));
    while ((result = prv_lines_next(&reader.lines)) > 0) {
        result = read_line(&reader);
        if (result)
            break;
    }
    prv_lines_close(&reader.lines);
    if (result)
        return result;
    if (file->row_count == 0 || reader.lines.lacks_gzip_tail)
        return PRV_FAIL(messages, -EINVAL, "%s %s; save the window again", path,
                        file->row_count ? "is truncated" : "has no rows");
    if (reader.mark == ',' && !reader.mark_is_certain)
        return PRV_FAIL(messages, -EINVAL,
                        "%s, line %zu: the comma may mark decimals or thousands; save the window "
                        "with decimal points and no grouping",
                        path, reader.grouped_line);
    sort_rows(file);
    return 0;
}
