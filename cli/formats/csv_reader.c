#include "cli/formats/csv_reader.h"

#include <math.h>

#include "cli/formats/csv_writer.h"
#include "common/base/array.h"
#include "common/base/decimal.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/jsonl.h"

struct cursor {
    char *at;
    char separator;
    size_t line;
};

static int read_text(struct csv_table *table)
{
    FILE *file = fopen(table->path, "re");
    size_t capacity = 0;
    ssize_t size = file ? getdelim(&table->text, &capacity, '\0', file) : -1;
    int error = size < 0 && !(file && feof(file)) ? errno ?: EIO : 0;

    if (file)
        fclose(file);
    if (error)
        log_error("cannot read %s: %s; check the path", table->path, strerror(error));
    else if (size <= 0)
        log_error("%s is empty; name a file with results", table->path);
    else if (strlen(table->text) < (size_t)size)
        log_error("%s is UTF-16, or no text at all; save it as CSV in UTF-8", table->path);
    else
        return 0;
    return -(error ?: EINVAL);
}

/* Decimal commas never outnumber the separators, since each needs a cell of its own and a header
 * has none. */
static char likely_separator(const char *text)
{
    size_t counts[256] = { 0 };
    unsigned char best = ',';
    bool is_quoted = false;

    for (; *text; text++) {
        is_quoted ^= *text == '"';
        counts[(unsigned char)*text] += !is_quoted;
    }
    for (const char *other = ";\t"; *other; other++)
        best = counts[(unsigned char)*other] > counts[best] ? (unsigned char)*other : best;
    return (char)best;
}

/* Terminates the cell in place, and sets what ended it: the separator, a line feed or NUL.
 * Returns NULL if a quote is never closed. */
static char *take_cell(struct cursor *cursor, char *ending)
{
    char *cell = cursor->at + strspn(cursor->at, " "), *in = cell, *out = cell;
    bool is_quoted = *in == '"';

    for (in += is_quoted; *in; in++) {
        if (!is_quoted && (*in == cursor->separator || *in == '\r' || *in == '\n'))
            break;
        cursor->line += *in == '\n';
        if (is_quoted && *in == '"' && in[1] != '"') {
            is_quoted = false;
            continue;
        }
        in += is_quoted && *in == '"';
        *out++ = *in;
    }
    in += *in == '\r' && in[1] == '\n';
    *ending = (char)(*in == '\r' ? '\n' : *in);
    cursor->at = in + (*in != '\0');
    cursor->line += *ending == '\n';
    while (out > cell && (out[-1] == ' ' || out[-1] == '\t'))
        out--;
    *out = '\0';
    if (is_quoted)
        return NULL;
    return cell + (*cell == '\'' && cell[1] && strchr(CSV_FORMULA_STARTS, cell[1]));
}

static bool take_whole_number(const char *cell, struct decimal *number)
{
    return decimal_take(&cell, true, number) && !*cell;
}

static int take_row(struct cursor *cursor, struct csv_table *table)
{
    struct csv_row row = { .line = cursor->line };
    bool is_blank = true;
    int result = 0;

    for (char ending = cursor->separator; result == 0 && ending == cursor->separator;) {
        char *cell = take_cell(cursor, &ending);
        struct decimal number;

        if (!cell) {
            log_error("%s, line %zu: a quote is never closed; add the missing one", table->path,
                      row.line);
            result = -EINVAL;
            break;
        }
        is_blank &= !*cell;
        table->has_decimal_commas |=
            take_whole_number(cell, &number) && number.mark == ',' && !number.may_be_grouped;
        result = ARRAY_APPEND(row.cells, row.count, cell);
    }
    if (result == 0 && !is_blank)
        result = ARRAY_APPEND(table->rows, table->count, row);
    if (result || is_blank)
        free(row.cells);
    return result;
}

int csv_table_read(const char *path, struct csv_table *table)
{
    *table = (struct csv_table){ .path = path };
    int result = read_text(table);
    if (result)
        return result;

    struct cursor cursor = { table->text, likely_separator(table->text), 1 };
    if (text_starts_with(cursor.at, BYTE_ORDER_MARK))
        cursor.at += strlen(BYTE_ORDER_MARK);
    while (result == 0 && *cursor.at)
        result = take_row(&cursor, table);
    return result;
}

void csv_table_clear(struct csv_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->rows[i].cells);
    free(table->rows);
    free(table->text);
    *table = (struct csv_table){ 0 };
}

const char *csv_read_number(const struct csv_table *table, char *cell, double *number)
{
    struct decimal decimal;

    *number = NAN;
    if (!*cell)
        return NULL;
    if (!take_whole_number(cell, &decimal))
        return "is no number; write digits and a decimal point alone, or leave it empty";
    if (decimal.may_be_grouped && (decimal.mark == ',') != table->has_decimal_commas)
        return "may have decimals or thousands; write all numbers with a decimal point and no "
               "grouping";
    if (decimal.mark == ',')
        *strchr(cell, ',') = '.';
    *number = decimal.value;
    return NULL;
}
