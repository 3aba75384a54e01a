/* Reads CSV as programs write it and as spreadsheets save it again. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct csv_row {
    char **cells; /* without quotes, and without blanks around them */
    size_t count;
    size_t line; /* where it starts, from 1 */
};

struct csv_table {
    const char *path;     /* borrowed */
    struct csv_row *rows; /* those that are not blank */
    size_t count;
    bool has_decimal_commas; /* some number can only be read so */
    char *text;
};

/* Takes for the separator whichever of comma, semicolon and tab the file has most of. Returns 0, or
 * -errno after logging the cause. Either way the caller calls csv_table_clear. */
int csv_table_read(const char *path, struct csv_table *table);

void csv_table_clear(struct csv_table *table);

/* Empty beyond the end of the row. */
static inline char *csv_cell(const struct csv_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}

/* Reads a cell, and gives it a decimal point in place of a comma. An empty one gives NaN. Returns
 * NULL, or what is wrong with it. */
const char *csv_read_number(const struct csv_table *table, char *cell, double *number);
