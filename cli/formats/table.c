#include "cli/formats/table.h"

#include <math.h>
#include <stdarg.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/measurement/quality.h"

enum { COLUMNS_MAX = 16, PARAGRAPH_WIDTH = 100 };

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

/* At one column for each character. */
static int width_of(const char *text, size_t length)
{
    int width = 0;

    for (size_t i = 0; i < length; i++)
        width += starts_character(text[i]);
    return width;
}

int name_width(const char *name)
{
    char *shown = text_for_terminal(name);
    int width = shown ? width_of(shown, strlen(shown)) : 0;

    free(shown);
    return width;
}

/* The caller frees it. */
__attribute__((format(printf, 1, 0))) static char *escaped(const char *format, va_list arguments)
{
    char *text, *result = NULL;

    if (vasprintf(&text, format, arguments) >= 0) {
        result = text_for_terminal(text);
        free(text);
    }
    return result;
}

void table_add(struct table *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *cell = escaped(format, arguments);
    va_end(arguments);
    if (!cell || ARRAY_APPEND(table->cells, table->count, cell)) {
        table->lacks_memory = true;
        free(cell);
    }
}

void table_add_all(struct table *table, const char *const *texts)
{
    for (; *texts; texts++)
        table_add(table, "%s", *texts);
}

int table_print(struct table *table, FILE *file)
{
    size_t columns = strlen(table->alignments);
    int widths[COLUMNS_MAX] = { 0 }, blanks = 0;

    for (size_t i = 0; i < table->count; i++)
        widths[i % columns] =
            MAX(widths[i % columns], width_of(table->cells[i], strlen(table->cells[i])));
    for (size_t i = 0; i < table->count && !table->lacks_memory; i++) {
        const char *cell = table->cells[i];
        size_t column = i % columns;
        int spare = widths[column] - width_of(cell, strlen(cell));
        bool is_right = table->alignments[column] == 'r';

        /* Blanks wait for text to follow them, so that no line ends in any. */
        blanks += is_right ? spare : 0;
        if (*cell)
            fprintf(file, "%*s%s", blanks, "", cell);
        blanks = (*cell ? 0 : blanks) + (is_right ? 0 : spare) + (widths[column] ? 2 : 0);
        if (column + 1 == columns) {
            fputc('\n', file);
            blanks = 0;
        }
    }
    while (table->count)
        free(table->cells[--table->count]);
    free(table->cells);
    table->cells = NULL;
    return table->lacks_memory ? -ENOMEM : 0;
}

void paragraph_print(FILE *file, int indent, const char *format, ...)
{
    va_list arguments;
    int column = 0;

    va_start(arguments, format);
    char *text = escaped(format, arguments);
    va_end(arguments);
    for (const char *word = text; word && *word;) {
        size_t gap = strspn(word, " "), length = gap + strcspn(word + gap, " ");

        if (column > indent && column + width_of(word, length) > PARAGRAPH_WIDTH) {
            fprintf(file, "\n%*s", indent, "");
            column = indent;
            word += gap;
            length -= gap;
        }
        fwrite(word, 1, length, file);
        column += width_of(word, length);
        word += length;
    }
    fputc('\n', file);
    free(text);
}

static struct phrase with_unit(double number, const char *unit)
{
    struct phrase phrase = { "n/a" };

    if (number == 0 || (number >= 99.95 && number < 1e9))
        snprintf(phrase.text, sizeof(phrase.text), "%.0f%s", number, unit);
    else if (isfinite(number))
        snprintf(phrase.text, sizeof(phrase.text), "%#.3g%s", number, unit);
    return phrase;
}

struct phrase phrase_for_number(double number)
{
    return with_unit(number, "");
}

struct phrase phrase_for_range(struct value_range range)
{
    struct phrase phrase = phrase_for_number(range.least);

    if (range_is_wide(range))
        snprintf(phrase.text, sizeof(phrase.text), "%.40s..%.40s",
                 phrase_for_number(range.least).text, phrase_for_number(range.most).text);
    return phrase;
}

struct phrase phrase_for_seconds(double seconds)
{
    if (seconds >= 1 || seconds == 0)
        return with_unit(seconds, " s");
    return seconds >= 1e-3 ? with_unit(seconds * 1e3, " ms") : with_unit(seconds * 1e6, " us");
}

struct phrase phrase_for_count(double count)
{
    static const char *const units[] = { "", " k", " M", " G", " T", " P", " E" };
    size_t unit = 0;

    while (count >= 999.5 && unit + 1 < ARRAY_LENGTH(units)) {
        count /= 1000;
        unit++;
    }
    return with_unit(count, units[unit]);
}

struct phrase phrase_for_share(double share)
{
    struct phrase phrase = { "n/a" };

    if (isfinite(share))
        snprintf(phrase.text, sizeof(phrase.text), "%.1f%%", 100 * share);
    return phrase;
}

struct phrase phrase_for_quality(uint32_t quality, const char *separator)
{
    struct phrase phrase = { "" };
    char *end = phrase.text;

    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (quality & quality_words[i].flag)
            end = stpcpy(stpcpy(end, end == phrase.text ? "" : separator), quality_words[i].word);
    }
    return phrase;
}

static const char *after_characters(const char *text, size_t count)
{
    while (*text && !(starts_character(*text) && count-- == 0))
        text++;
    return text;
}

struct phrase phrase_for_name(const char *name, size_t characters)
{
    char *shown = text_for_terminal(name);
    size_t width = shown ? (size_t)width_of(shown, strlen(shown)) : 0, head = characters / 2 - 1;
    struct phrase phrase;

    if (width <= characters)
        text_copy(phrase.text, sizeof(phrase.text), shown ?: "");
    else
        snprintf(phrase.text, sizeof(phrase.text), "%.*s...%s",
                 (int)(after_characters(shown, head) - shown), shown,
                 after_characters(shown, width - (characters - head - strlen("..."))));
    free(shown);
    return phrase;
}

void quality_print_legend(FILE *file, uint32_t quality)
{
    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (quality & quality_words[i].flag)
            paragraph_print(file, 2, "[%s] %s", quality_words[i].word, quality_words[i].meaning);
    }
}
