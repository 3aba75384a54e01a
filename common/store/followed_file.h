/* A JSONL file that others append to, replace or remove, and what is wrong with it. It is plain
 * data, so a reading can go on in a copy while others look at the original. */
#pragma once

#include <sys/stat.h>

#include "common/base/warnings.h"
#include "common/files/jsonl.h"
#include "common/store/record_flaws.h"

/* Zeroed but for the path at the start. */
struct followed_file {
    char *path;
    struct jsonl_reader reader;
    struct record_flaw first_flaws[JSONL_BAD_LINES_NAMED];
    size_t flaw_count;
    int error; /* of the last reading: 0 or -errno */
    struct stat seen;
    off_t read_bytes;
    char tail[128]; /* the last bytes read, which tell an append from an edit */
};

enum reading_extent { READ_ALL, READ_APPENDED };
enum file_change { FILE_UNCHANGED, FILE_GREW, FILE_READ_ANEW };

/* If the file has changed, visits its records: all, or with READ_APPENDED only the new ones where
 * it has only grown. A missing file is an empty one. */
enum file_change followed_file_read(struct followed_file *file, enum reading_extent extent,
                                    jsonl_visitor *visit, void *context);

/* Adds a warning for each kind of problem. Those of single records are left out unless
 * `with_flaws`. */
void followed_file_warn(const struct followed_file *file, bool with_flaws,
                        struct warnings *warnings);

/* Logs the problems of the lines after `line`, each by its number. */
void followed_file_log(const struct followed_file *file, size_t line);

/* As jsonl_put_problems, and also for the flaws of the records that were read. */
void followed_file_put_problems(const struct followed_file *file, const char *name,
                                json_object *problems);

/* Appends {file, line, message} to `problems` for each bad line that the reader names, and
 * {file, message} for the rest of them. */
void jsonl_put_problems(json_object *problems, const char *name, const struct jsonl_reader *reader);
