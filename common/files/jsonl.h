/* Reads files of one JSON object a line, as any tool or editor may have left them. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The caller puts it. NULL unless the line is one object. */
json_object *jsonl_parse(const char *line, const char *end);

/* Gets each object, borrowed. Returns 0, -EINVAL to have the line counted as bad, or another
 * -errno to stop the reading. */
typedef int jsonl_visitor(json_object *object, void *context);

/* Accepts byte order marks, any line ending and blank lines. Other lines that are not one object
 * are skipped and added to `bad_lines`. Returns 0 or -errno. */
int jsonl_read(const char *path, jsonl_visitor *visit, void *context, size_t *bad_lines);

enum { JSONL_BAD_LINES_NAMED = 20, JSONL_NOT_TAKEN = 1 };

/* A reading that can go on once the file has grown. */
struct jsonl_reader {
    jsonl_visitor *visit;
    /* Optional. Sees each line's text first, and returns as a visitor does, or JSONL_NOT_TAKEN. */
    int (*shortcut)(const char *line, const char *end, void *context);
    void *context;
    size_t line;  /* the number of the last one read, from 1 */
    off_t offset; /* from which a reading would meet it; without carriage returns, at once */
    size_t bad_lines;
    size_t first_bad_lines[JSONL_BAD_LINES_NAMED];
};

/* As jsonl_read, from the file's position to its end. */
int jsonl_read_on(FILE *file, struct jsonl_reader *reader);
int jsonl_read_path(const char *path, struct jsonl_reader *reader);

/* The index of `text`, which may be NULL, in the NULL-terminated `names`; or -ENOENT. */
int choice_index(const char *text, const char *const *names);

/* As choice_index, for the key's text. */
int json_get_choice(json_object *object, const char *key, const char *const *names);

/* 0 for anything but an array. */
size_t json_get_length(json_object *array);

/* Borrowed; NULL unless the key holds a string. */
const char *json_get_text(json_object *object, const char *key);

/* NaN unless the key holds a number. That may be in quotes, as a spreadsheet leaves it. */
double json_get_number(json_object *object, const char *key);

/* Whether the key holds false or 0, with or without quotes. */
bool json_is_false(json_object *object, const char *key);
