/* Lines that are gathered, and then appended to a results file all or none. */
#pragma once

#include <errno.h>
#include <stdlib.h>

#include "common/files/folder.h"

struct lines {
    FILE *file; /* print whole lines to it */
    char *text;
    size_t size;
};

/* Returns 0 or -ENOMEM. */
static inline int lines_open(struct lines *lines)
{
    *lines = (struct lines){ 0 };
    lines->file = open_memstream(&lines->text, &lines->size);
    return lines->file ? 0 : -ENOMEM;
}

/* Closes them, and appends them unless `result` is already a failure. Returns 0 or -errno. */
static inline int lines_append(struct lines *lines, const char *path, int result)
{
    if (fclose(lines->file) != 0)
        result = -ENOMEM;
    if (result == 0 && lines->size) {
        lines->text[lines->size - 1] = '\0';
        result = results_append_line(path, lines->text);
    }
    free(lines->text);
    return result;
}
