#include "common/results/jsonl.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static int visit_line(const char *line, size_t length, jsonl_visitor *visit, void *context)
{
    const char *end = line + length;

    /* Joining two files puts a mark in the middle. */
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    line += strspn(line, " \t");
    if (line >= end)
        return 0;
    if (length > INT_MAX)
        return -EINVAL;

    json_tokener *tokener = json_tokener_new();
    if (!tokener)
        return -ENOMEM;
    json_object *object = json_tokener_parse_ex(tokener, line, (int)(end - line));
    int result = -EINVAL;
    if (json_object_is_type(object, json_type_object) &&
        line + json_tokener_get_parse_end(tokener) == end)
        result = visit(object, context);
    json_object_put(object);
    json_tokener_free(tokener);
    return result;
}

int jsonl_read(const char *path, jsonl_visitor *visit, void *context, size_t *bad_lines)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size;
    int result = 0;

    if (!file)
        return -errno;
    while (result == 0 && (size = getline(&text, &capacity, file)) > 0) {
        const char *end = text + size - (text[size - 1] == '\n');

        for (const char *line = text; result == 0 && line < end;) {
            const char *line_end = memchr(line, '\r', (size_t)(end - line)) ?: end;

            result = visit_line(line, (size_t)(line_end - line), visit, context);
            if (result == -EINVAL) {
                ++*bad_lines;
                result = 0;
            }
            line = line_end + 1;
        }
    }
    if (result == 0 && !feof(file))
        result = -errno;
    free(text);
    fclose(file);
    return result;
}

const char *json_get_text(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);

    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

double json_get_number(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);

    if (json_object_is_type(value, json_type_double) || json_object_is_type(value, json_type_int))
        return json_object_get_double(value);
    return NAN;
}
