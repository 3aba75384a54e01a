/* A JSONL file that others append to, replace or remove. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "common/files/jsonl.h"
#include "common/store/record_flaws.h"

struct followed_file {
    char *path;
    jsonl_visitor *keep;
    void (*forget)(void *context); /* drops all that was kept */
    void *context;                 /* of those two */
    struct jsonl_reader reader;
    struct record_flaw first_flaws[JSONL_BAD_LINES_NAMED];
    size_t flaw_count;
    int error; /* errno of the last reading, or 0 */
    struct stat seen;
    off_t read_bytes;
    char tail[128]; /* the last bytes read, which tell an append from an edit */
};

/* Reads what was appended, or all of it again after any other change. A missing file is an empty
 * one. Returns whether anything changed. */
bool followed_file_refresh(struct followed_file *file);

/* As jsonl_put_problems, and also for the flaws of the records that were read. */
void followed_file_put_problems(const struct followed_file *file, const char *name,
                                json_object *problems);

/* Appends {file, line} to `problems` for each bad line that the reader names, and {file, message}
 * for anything else. */
void jsonl_put_problems(json_object *problems, const char *name, const struct jsonl_reader *reader,
                        int error);
