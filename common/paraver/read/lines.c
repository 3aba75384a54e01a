#include "common/paraver/read/lines.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/array.h"

enum {
    FIRST_CAPACITY = 128 << 10, /* stays in L2 between the kernel's copy and the parser */
    LINE_MAX_MIB = 256,         /* far beyond a header of a million tasks */
    GZIP_BUFFER = 32 << 10,     /* small enough for zlib to fill our buffer directly */
};

int prv_lines_open(struct prv_lines *lines, const char *path, struct prv_messages *messages)
{
    struct stat status = { 0 };
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    *lines = (struct prv_lines){ .path = path, .messages = messages, .capacity = FIRST_CAPACITY };
    if (fd < 0)
        return errno ? -errno : -EIO;
    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        return -EISDIR;
    }
    lines->file_bytes = (uint64_t)status.st_size;
    lines->buffer = malloc(FIRST_CAPACITY + 1 + PRV_LINE_PADDING);
    lines->file = lines->buffer ? gzdopen(fd, "r") : NULL;
    if (!lines->file) {
        free(lines->buffer);
        close(fd);
        return -ENOMEM;
    }
    gzbuffer(lines->file, GZIP_BUFFER);
    return 0;
}

void prv_lines_close(struct prv_lines *lines)
{
    gzclose(lines->file);
    free(lines->buffer);
}

static int make_room(struct prv_lines *lines)
{
    lines->filled -= lines->next;
    memmove(lines->buffer, lines->buffer + lines->next, lines->filled);
    lines->next = 0;
    if (lines->filled < lines->capacity)
        return 0;
    if (lines->capacity >= (size_t)LINE_MAX_MIB << 20)
        return PRV_FAIL(lines->messages, -EINVAL,
                        "%s has a line of over %d MiB, so it is no Paraver file; check the path",
                        lines->path, LINE_MAX_MIB);
    char *grown = realloc(lines->buffer, 2 * lines->capacity + 1 + PRV_LINE_PADDING);
    if (!grown)
        return -ENOMEM;
    lines->buffer = grown;
    lines->capacity *= 2;
    return 0;
}

static int refill(struct prv_lines *lines)
{
    int result = make_room(lines), status;

    if (result)
        return result;
    int count = gzread(lines->file, lines->buffer + lines->filled,
                       (unsigned)(lines->capacity - lines->filled));
    int cause = errno;
    gzerror(lines->file, &status);
    if (count < 0 && status == Z_ERRNO)
        return PRV_FAIL(lines->messages, -EIO, "cannot read %s: %s; check the file system",
                        lines->path, strerror(cause));
    if (count < 0)
        return PRV_FAIL(lines->messages, -EINVAL,
                        "the gzip data of %s is damaged; copy or compress the file again",
                        lines->path);
    lines->lacks_gzip_tail |= status == Z_BUF_ERROR;
    lines->at_end = count == 0;
    lines->filled += (size_t)count;
    memset(lines->buffer + lines->filled, 0, 1 + PRV_LINE_PADDING);
    return 0;
}

static int check_encoding(struct prv_lines *lines)
{
    static const char utf8_mark[] = "\xef\xbb\xbf";

    if (text_starts_with(lines->text, utf8_mark)) {
        lines->text += strlen(utf8_mark);
        lines->length -= strlen(utf8_mark);
    }
    if (strlen(lines->text) < lines->length)
        return PRV_BAD_LINE(lines, "this is UTF-16 or not text at all; save the file as UTF-8");
    if (strchr(lines->text, '\r'))
        return PRV_BAD_LINE(lines, "lines end in CR alone; save the file with LF or CRLF");
    return 1;
}

static char *find_newline(const struct prv_lines *lines)
{
    return memchr(lines->buffer + lines->next, '\n', lines->filled - lines->next);
}

int prv_lines_next(struct prv_lines *lines)
{
    char *end = find_newline(lines);

    while (!end && !lines->at_end) {
        int result = refill(lines);

        if (result)
            return result;
        end = find_newline(lines);
    }
    if (lines->next == lines->filled)
        return 0;
    lines->text = lines->buffer + lines->next;
    lines->lacks_newline = !end;
    end = end ?: lines->buffer + lines->filled;
    lines->next = (size_t)(end - lines->buffer) + !lines->lacks_newline;
    while (end > lines->text && end[-1] == '\r')
        end--;
    *end = '\0';
    lines->length = (size_t)(end - lines->text);
    return ++lines->number == 1 ? check_encoding(lines) : 1;
}

double prv_lines_share_read(const struct prv_lines *lines)
{
    double offset = (double)gzoffset(lines->file), size = (double)lines->file_bytes;

    return offset > 0 && offset <= size ? offset / size : 0;
}

void prv_lines_note_error(const struct prv_lines *lines, const char *format, ...)
{
    va_list arguments;
    char *reason;

    va_start(arguments, format);
    if (vasprintf(&reason, format, arguments) >= 0) {
        prv_note_error(lines->messages,
                       text_format("%s, line %zu: %s", lines->path, lines->number, reason));
        free(reason);
    }
    va_end(arguments);
}

bool prv_is_heading(const char *text)
{
    static const char gaps[] = "\t;, \"";
    unsigned numbers = 0;

    if (isdigit((unsigned char)*text))
        return false;
    for (text += strspn(text, gaps); *text; text += strspn(text, gaps)) {
        size_t length = strcspn(text, gaps);

        numbers += strspn(text, "0123456789.") == length;
        text += length;
    }
    return numbers < 3;
}

char *prv_trim(char *text)
{
    text += strspn(text, " \t");
    char *end = text + strlen(text);
    while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
        *--end = '\0';
    return text;
}
