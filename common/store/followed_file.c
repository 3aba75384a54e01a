#include "common/store/followed_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/console/log.h"
#include "common/files/json.h"

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Returns how many bytes it read, or 0. */
static size_t read_tail(const struct followed_file *file, FILE *stream, char *tail)
{
    size_t size = MIN((size_t)file->read_bytes, sizeof(file->tail));
    ssize_t got = pread(fileno(stream), tail, size, file->read_bytes - (off_t)size);

    return got == (ssize_t)size ? size : 0;
}

/* A last line without its newline may have been read in the middle of its writing. */
static bool has_only_grown(const struct followed_file *file, FILE *stream, const struct stat *now)
{
    char tail[sizeof(file->tail)];
    size_t size = read_tail(file, stream, tail);

    return !file->error && now->st_ino == file->seen.st_ino && now->st_size > file->read_bytes &&
           size > 0 && tail[size - 1] == '\n' && memcmp(tail, file->tail, size) == 0;
}

static int check_and_keep(json_object *record, void *context)
{
    struct followed_file *file = context;
    struct record_flaw flaw = { .line = file->reader.line };

    if (record_find_flaw(record, &flaw) && file->flaw_count++ < JSONL_BAD_LINES_NAMED) {
        file->first_flaws[file->flaw_count - 1] = flaw;
        log_warning("%s:%zu: %s", file->path, flaw.line, flaw.message);
    }
    return file->keep(record, file->context);
}

static void read_on(struct followed_file *file, FILE *stream)
{
    struct jsonl_reader *reader = &file->reader;
    size_t known_bad = reader->bad_lines;

    fseeko(stream, file->read_bytes, SEEK_SET);
    file->error = -jsonl_read_on(stream, reader);
    file->read_bytes = ftello(stream);
    read_tail(file, stream, file->tail);
    log_debug("read %s up to line %zu", file->path, reader->line);
    for (size_t i = known_bad; i < MIN(reader->bad_lines, JSONL_BAD_LINES_NAMED); i++)
        log_warning("%s:%zu: skipped, as it is no usable record", file->path,
                    reader->first_bad_lines[i]);
}

bool followed_file_refresh(struct followed_file *file)
{
    struct stat now;

    if (stat(file->path, &now) != 0 || !S_ISREG(now.st_mode))
        now = (struct stat){ 0 };
    if (is_unchanged(&now, &file->seen))
        return false;
    FILE *stream = now.st_size ? fopen(file->path, "re") : NULL;
    int error = stream || !now.st_size ? 0 : errno;
    if (!stream || !has_only_grown(file, stream, &now)) {
        file->forget(file->context);
        file->reader = (struct jsonl_reader){ .visit = check_and_keep, .context = file };
        file->flaw_count = 0;
        file->read_bytes = 0;
    }
    file->seen = now;
    file->error = error;
    if (stream) {
        read_on(file, stream);
        fclose(stream);
    }
    if (file->error)
        log_warning("cannot read %s: %s", file->path, strerror(file->error));
    return true;
}

static json_object *put_problem(json_object *problems, const char *name, const char *message)
{
    json_object *problem = json_put(problems, NULL, json_object_new_object());

    json_put_text(problem, "file", name);
    json_put_text(problem, "message", message);
    return problem;
}

void jsonl_put_problems(json_object *problems, const char *name, const struct jsonl_reader *reader,
                        int error)
{
    char more[64];

    for (size_t i = 0; i < MIN(reader->bad_lines, JSONL_BAD_LINES_NAMED); i++)
        json_put_count(put_problem(problems, name, "skipped, as it is no usable record"), "line",
                       reader->first_bad_lines[i]);
    if (reader->bad_lines > JSONL_BAD_LINES_NAMED) {
        snprintf(more, sizeof(more), "%zu more lines were skipped",
                 reader->bad_lines - JSONL_BAD_LINES_NAMED);
        put_problem(problems, name, more);
    }
    if (error)
        put_problem(problems, name, strerror(error));
}

void followed_file_put_problems(const struct followed_file *file, const char *name,
                                json_object *problems)
{
    char more[80];

    jsonl_put_problems(problems, name, &file->reader, file->error);
    for (size_t i = 0; i < MIN(file->flaw_count, JSONL_BAD_LINES_NAMED); i++)
        json_put_count(put_problem(problems, name, file->first_flaws[i].message), "line",
                       file->first_flaws[i].line);
    if (file->flaw_count > JSONL_BAD_LINES_NAMED) {
        snprintf(more, sizeof(more), "%zu more lines have such numbers or dates",
                 file->flaw_count - JSONL_BAD_LINES_NAMED);
        put_problem(problems, name, more);
    }
}
