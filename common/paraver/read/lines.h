/* The lines of a plain or gzipped text file, without a byte order mark and with any of LF and CRLF
 * as their ends. Only one line and a fixed buffer are ever in memory. */
#pragma once

#include <zlib.h>

#include "common/paraver/messages.h"

/* So many bytes after a line's terminator may be read, though they mean nothing. */
enum { PRV_LINE_PADDING = 8 };

struct prv_lines {
    const char *path;              /* borrowed */
    struct prv_messages *messages; /* borrowed */
    char *text;                    /* the current line, terminated; the caller may change it */
    size_t length;
    size_t number;        /* of the current line, from 1 */
    bool lacks_newline;   /* the current line is the last, and has no end */
    bool lacks_gzip_tail; /* the compressed stream stopped early */

    gzFile file;
    uint64_t file_bytes;
    char *buffer;
    size_t capacity, next, filled;
    bool at_end;
};

/* Returns 0, or -errno with nothing to close and no message. */
int prv_lines_open(struct prv_lines *lines, const char *path, struct prv_messages *messages);
void prv_lines_close(struct prv_lines *lines);

/* Returns 1 with a line, 0 after the last, or -errno with a message. */
int prv_lines_next(struct prv_lines *lines);

/* How much of the file has been read, from 0 to 1. */
double prv_lines_share_read(const struct prv_lines *lines);

/* Notes "PATH, line N: " and the text as the error. */
void prv_lines_note_error(const struct prv_lines *lines, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define PRV_BAD_LINE(lines, ...) (prv_lines_note_error(lines, __VA_ARGS__), -EINVAL)

/* Whether a line above the data is a title, the names of the columns, or a spreadsheet's "sep=;".
 * A row of a window or a legend has three numbers or more, even if its start is damaged. */
bool prv_is_heading(const char *text);

/* Cuts blanks from both ends, in place. */
char *prv_trim(char *text);
