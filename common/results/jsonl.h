/* Reads files of one JSON object a line, as any tool or editor may have left them. */
#pragma once

#include <json-c/json.h>

/* Gets each object, borrowed. Returns 0, -EINVAL to have the line counted as bad, or another
 * -errno to stop the reading. */
typedef int jsonl_visitor(json_object *object, void *context);

/* Accepts byte order marks, any line ending and blank lines. Other lines that are not one object
 * are skipped and added to `bad_lines`. Returns 0 or -errno. */
int jsonl_read(const char *path, jsonl_visitor *visit, void *context, size_t *bad_lines);

/* Borrowed; NULL unless the key holds a string. */
const char *json_get_text(json_object *object, const char *key);

/* NaN unless the key holds a number. */
double json_get_number(json_object *object, const char *key);
