/* Builds JSON that any reader accepts: valid UTF-8, and neither null nor NaN.
 * Every function accepts a NULL object, so a failed allocation shows once, when writing. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/warnings.h"

/* Takes ownership of `value`, and returns it borrowed. A NULL `key` appends to an array. */
json_object *json_put(json_object *parent, const char *key, json_object *value);

void json_put_text(json_object *parent, const char *key, const char *text);
void json_put_count(json_object *parent, const char *key, uint64_t count);
void json_put_flag(json_object *parent, const char *key, bool flag);

/* Leaves the key out when the number is not finite. */
void json_put_real(json_object *parent, const char *key, double number);

json_object *warnings_to_json(const struct warnings *warnings);

/* One line, owned by the object. NULL when out of memory. */
const char *json_as_line(json_object *object);

/* Writes the object and a newline, and frees it. Returns 0 or -errno. */
int json_write_line(FILE *file, json_object *object);
