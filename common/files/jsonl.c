#include "common/files/jsonl.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

json_object *jsonl_parse(const char *line, const char *end)
{
    json_tokener *tokener = end - line <= INT_MAX ? json_tokener_new() : NULL;

    if (!tokener)
        return NULL;
    json_object *object = json_tokener_parse_ex(tokener, line, (int)(end - line));
    if (!json_object_is_type(object, json_type_object) ||
        line + json_tokener_get_parse_end(tokener) != end) {
        json_object_put(object);
        object = NULL;
    }
    json_tokener_free(tokener);
    return object;
}

static int visit_line(const char *line, size_t length, const struct jsonl_reader *reader)
{
    const char *end = line + length;

    /* Joining two files puts a mark in the middle. */
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    line += strspn(line, " \t");
    if (line >= end)
        return 0;
    int result = reader->shortcut ? reader->shortcut(line, end, reader->context) : JSONL_NOT_TAKEN;
    if (result != JSONL_NOT_TAKEN)
        return result;
    json_object *object = jsonl_parse(line, end);
    result = object ? reader->visit(object, reader->context) : -EINVAL;
    json_object_put(object);
    return result;
}

int jsonl_read_on(FILE *file, struct jsonl_reader *reader)
{
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size;
    int result = 0;

    reader->offset = ftello(file);
    while (result == 0 && (size = getline(&text, &capacity, file)) > 0) {
        const char *line = text, *end = text + size - (text[size - 1] == '\n');

        do {
            const char *line_end = memchr(line, '\r', (size_t)(end - line)) ?: end;

            reader->line++;
            result = visit_line(line, (size_t)(line_end - line), reader);
            if (result == -EINVAL) {
                if (reader->bad_lines < JSONL_BAD_LINES_NAMED)
                    reader->first_bad_lines[reader->bad_lines] = reader->line;
                reader->bad_lines++;
                result = 0;
            }
            line = line_end + 1;
        } while (result == 0 && line < end);
        reader->offset += size;
    }
    if (result == 0 && !feof(file))
        result = -errno;
    free(text);
    return result;
}

int jsonl_read_path(const char *path, struct jsonl_reader *reader)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return -errno;
    int result = jsonl_read_on(file, reader);
    fclose(file);
    return result;
}

int jsonl_read(const char *path, jsonl_visitor *visit, void *context, size_t *bad_lines)
{
    struct jsonl_reader reader = { .visit = visit, .context = context };
    int result = jsonl_read_path(path, &reader);

    *bad_lines += reader.bad_lines;
    return result;
}

int json_get_choice(json_object *object, const char *key, const char *const *names)
{
    return choice_index(json_get_text(object, key), names);
}

int choice_index(const char *text, const char *const *names)
{
    for (int i = 0; text && names[i]; i++) {
        if (strcmp(text, names[i]) == 0)
            return i;
    }
    return -ENOENT;
}

size_t json_get_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

const char *json_get_text(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);

    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static double number_in(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    bool is_decimal = !text[strspn(text, " +-.0123456789Ee")];

    return is_decimal && end != text && !end[strspn(end, " ")] ? number : NAN;
}

double json_get_number(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);

    if (json_object_is_type(value, json_type_double) || json_object_is_type(value, json_type_int))
        return json_object_get_double(value);
    if (json_object_is_type(value, json_type_string))
        return number_in(json_object_get_string(value));
    return NAN;
}

bool json_is_false(json_object *object, const char *key)
{
    const char *text = json_object_get_string(json_object_object_get(object, key));

    return text && (strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0);
}
