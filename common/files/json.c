#include "common/files/json.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/text.h"

json_object *json_put(json_object *parent, const char *key, json_object *value)
{
    int result = -ENOMEM;

    if (parent && value)
        result =
            key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value);
    if (result == 0)
        return value;
    json_object_put(value);
    return NULL;
}

void json_put_text(json_object *parent, const char *key, const char *text)
{
    char *valid = text_as_utf8(text);

    json_put(parent, key, valid ? json_object_new_string(valid) : NULL);
    free(valid);
}

void json_put_count(json_object *parent, const char *key, uint64_t count)
{
    json_put(parent, key, json_object_new_uint64(count));
}

void json_put_flag(json_object *parent, const char *key, bool flag)
{
    json_put(parent, key, json_object_new_boolean(flag));
}

void json_put_real(json_object *parent, const char *key, double number)
{
    if (isfinite(number))
        json_put(parent, key, json_object_new_double(number));
}

json_object *warnings_to_json(const struct warnings *warnings)
{
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < warnings->count; i++)
        json_put_text(list, NULL, warnings->items[i]);
    return list;
}

const char *json_as_line(json_object *object)
{
    return object ? json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
}

int json_write_line(FILE *file, json_object *object)
{
    const char *line = json_as_line(object);
    int result = line ? 0 : -ENOMEM;

    if (line && fprintf(file, "%s\n", line) < 0)
        result = -errno;
    json_object_put(object);
    return result;
}
