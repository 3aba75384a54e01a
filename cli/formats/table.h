/* Text for a terminal: aligned columns and wrapped paragraphs. Users' text is escaped. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/measurement/range.h"

struct table {
    const char *alignments; /* for each column, l for left or r for right */
    char **cells;           /* row by row */
    size_t count;
    bool lacks_memory;
};

/* Fills the next cell. */
void table_add(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fills a cell with each of the NULL-terminated `texts`. */
void table_add_all(struct table *table, const char *const *texts);

/* Frees the cells too. Returns 0 or -ENOMEM. */
int table_print(struct table *table, FILE *file);

/* The columns that a name takes once it is escaped. */
int name_width(const char *name);

/* Wraps the text, and indents its later lines by `indent` columns. */
void paragraph_print(FILE *file, int indent, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Returned by value, so that several fit in one printf. A number that is not known gives "n/a". */
struct phrase {
    char text[256];
};

struct phrase phrase_for_seconds(double seconds);

/* Three digits, or all of those before the point. */
struct phrase phrase_for_number(double number);

/* As in "0.0833..0.667", or as a number if it is one. */
struct phrase phrase_for_range(struct value_range range);

/* As in "1.25 G". */
struct phrase phrase_for_count(double count);

struct phrase phrase_for_share(double share);

/* The words of enum quality flags, with `separator` between them. */
struct phrase phrase_for_quality(uint32_t quality, const char *separator);

/* Valid UTF-8 of at most `characters`, up to 60: a longer name loses its middle. */
struct phrase phrase_for_name(const char *name, size_t characters);

/* Says what each of the flags means, a line each. */
void quality_print_legend(FILE *file, uint32_t quality);
