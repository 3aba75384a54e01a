#include "common/paraver/read/legend_file.h"

#include <math.h>

#include "common/base/array.h"
#include "common/base/decimal.h"
#include "common/paraver/read/digits.h"
#include "common/paraver/read/lines.h"

#define GAPS "\t; ,"

/* Nothing else in a legend shows whether 1,000 is one or a thousand. */
static bool take_code(const char **at, double *code, bool *is_ambiguous)
{
    struct decimal number;

    if (!decimal_take(at, true, &number))
        return false;
    *is_ambiguous |= number.mark == ',' && number.may_be_grouped;
    *code = number.value;
    *at += strspn(*at, " ");
    return true;
}

static bool read_color(const char *at, uint32_t *color)
{
    *color = 0;
    for (int channel = 0; channel < 3; channel++) {
        struct decimal level;

        at += strspn(at, GAPS);
        if (!decimal_take(&at, false, &level) || level.value < 0 || level.value > UINT8_MAX ||
            level.value != floor(level.value))
            return false;
        *color = *color << 8 | (uint32_t)level.value;
    }
    return !at[strspn(at, GAPS)];
}

static int read_entry(const struct prv_lines *lines, const char *at, struct prv_legend *legend)
{
    struct prv_legend_entry entry = { 0 };
    bool is_ambiguous = false;
    bool is_valid = take_code(&at, &entry.first, &is_ambiguous);

    entry.last = entry.first;
    if (is_valid && prv_take(&at, '-')) {
        at += strspn(at, " ");
        is_valid = take_code(&at, &entry.last, &is_ambiguous) && entry.first <= entry.last;
    }
    at += strspn(at, GAPS);
    const char *label_end = prv_take(&at, '"') ? strrchr(at, '"') : NULL;
    if (!is_valid || !label_end || !read_color(label_end + 1, &entry.color))
        return PRV_BAD_LINE(lines,
                            "cannot read '%.60s'; a legend line is CODE or FIRST-LAST, a \"label\" "
                            "in quotes, and R,G,B from 0 to 255",
                            lines->text);
    if (is_ambiguous)
        return PRV_BAD_LINE(lines, "the comma in the code may mark decimals or thousands; write it "
                                   "with a decimal point and no grouping");
    entry.label = strndup(at, (size_t)(label_end - at));
    if (entry.label && ARRAY_APPEND(legend->entries, legend->count, entry) == 0)
        return 0;
    free(entry.label);
    return -ENOMEM;
}

/* A spreadsheet takes all up to the first comma for one cell, and quotes it. */
static const char *without_cell_quotes(char *text)
{
    char *out = text;

    if (*text != '"')
        return text;
    for (const char *in = text + 1; *in; in++) {
        if (*in != '"')
            *out++ = *in;
        else if (in[1] == '"')
            *out++ = *++in;
    }
    *out = '\0';
    return prv_trim(text);
}

static int compare_entries(const void *left, const void *right)
{
    const struct prv_legend_entry *a = left, *b = right;

    return COMPARE(a->first, b->first);
}

static int order_entries(const char *path, struct prv_legend *legend, struct prv_messages *messages)
{
    if (legend->count == 0)
        return PRV_FAIL(messages, -EINVAL, "%s has no entries; save the window's legend again",
                        path);
    qsort(legend->entries, legend->count, sizeof(*legend->entries), compare_entries);
    for (size_t i = 1; i < legend->count; i++) {
        if (legend->entries[i].first <= legend->entries[i - 1].last)
            return PRV_FAIL(messages, -EINVAL, "%s has two entries for code %.15g; remove one",
                            path, legend->entries[i].first);
    }
    return 0;
}

int prv_legend_read(const char *path, struct prv_legend *legend, struct prv_messages *messages)
{
    struct prv_lines lines;

    *legend = (struct prv_legend){ 0 };
    int result = prv_lines_open(&lines, path, messages);
    if (result == -ENOENT)
        return result;
    if (result)
        return PRV_FAIL(messages, result, "cannot read %s: %s; check the file's permissions", path,
                        strerror(-result));
    while ((result = prv_lines_next(&lines)) > 0) {
        const char *text = without_cell_quotes(lines.text + strspn(lines.text, GAPS));

        if (!*text || *text == '#' || (legend->count == 0 && prv_is_heading(text)))
            continue;
        result = read_entry(&lines, text, legend);
        if (result)
            break;
    }
    prv_lines_close(&lines);
    if (result)
        return result;
    return order_entries(path, legend, messages);
}
