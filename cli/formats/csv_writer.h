/* Writes CSV that a spreadsheet opens as it is meant. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* A spreadsheet takes a text that starts with one of these for a formula. */
#define CSV_FORMULA_STARTS "=+-@\t\r"

struct csv_writer {
    FILE *file;
    bool is_inside_row;
};

/* Puts an apostrophe before what would be a formula. NULL gives an empty cell. */
void csv_put_text(struct csv_writer *writer, const char *text);

/* What is not finite gives an empty cell. */
void csv_put_number(struct csv_writer *writer, double number);

void csv_end_row(struct csv_writer *writer);

/* A whole row of the NULL-terminated `texts`. */
void csv_put_row(struct csv_writer *writer, const char *const *texts);
