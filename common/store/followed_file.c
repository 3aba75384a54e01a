#include "common/store/followed_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/json.h"

#define SKIPPED "skipped, as it is no usable record"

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

struct checked_visit {
    struct followed_file *file;
    jsonl_visitor *visit;
    void *context;
};

static int check_and_visit(json_object *record, void *context)
{
    const struct checked_visit *checked = context;
    struct followed_file *file = checked->file;
    struct record_flaw flaw = { .line = file->reader.line };

    if (record_has_flaw(record, flaw.message) && file->flaw_count++ < JSONL_BAD_LINES_NAMED)
        file->first_flaws[file->flaw_count - 1] = flaw;
    return checked->visit(record, checked->context);
}

static void read_on(FILE *stream, struct checked_visit checked)
{
    struct followed_file *file = checked.file;

    file->reader.visit = check_and_visit;
    file->reader.context = &checked;
    fseeko(stream, file->read_bytes, SEEK_SET);
    file->error = jsonl_read_on(stream, &file->reader);
    file->reader.context = NULL;
    file->read_bytes = ftello(stream);
    read_tail(file, stream, file->tail);
    log_debug("read %s up to line %zu", file->path, file->reader.line);
}

enum file_change followed_file_read(struct followed_file *file, enum reading_extent extent,
                                    jsonl_visitor *visit, void *context)
{
    struct stat now;
    int error = 0;

    if (stat(file->path, &now) != 0) {
        error = errno == ENOENT || errno == ENOTDIR ? 0 : -errno;
        now = (struct stat){ 0 };
    } else if (!S_ISREG(now.st_mode)) {
        error = S_ISDIR(now.st_mode) ? -EISDIR : -ENODEV;
        now = (struct stat){ 0 };
    }
    if (is_unchanged(&now, &file->seen) && (now.st_ino || error == file->error))
        return FILE_UNCHANGED;
    FILE *stream = now.st_size ? fopen(file->path, "re") : NULL;
    if (now.st_size && !stream)
        error = -errno;
    bool goes_on = extent == READ_APPENDED && stream && has_only_grown(file, stream, &now);
    if (!goes_on)
        *file = (struct followed_file){ .path = file->path };
    file->seen = now;
    file->error = error;
    if (stream) {
        read_on(stream, (struct checked_visit){ file, visit, context });
        fclose(stream);
    }
    return goes_on ? FILE_GREW : FILE_READ_ANEW;
}

void followed_file_warn(const struct followed_file *file, bool with_flaws,
                        struct warnings *warnings)
{
    size_t skipped = file->reader.bad_lines;

    if (file->error)
        warnings_add(warnings, text_format("cannot read %s: %s; what it holds is left out",
                                           file->path, strerror(-file->error)));
    if (skipped)
        warnings_add(warnings,
                     text_format("skipped %zu unusable line%s of %s, where each line must be one "
                                 "whole record in JSON; repair or remove line %zu%s",
                                 skipped, skipped == 1 ? "" : "s", file->path,
                                 file->reader.first_bad_lines[0], skipped == 1 ? "" : " first"));
    if (with_flaws && file->flaw_count)
        warnings_add(warnings,
                     text_format("%s:%zu: %s%s", file->path, file->first_flaws->line,
                                 file->first_flaws->message,
                                 file->flaw_count == 1 ? "" : "; later lines have such flaws too"));
}

void followed_file_log(const struct followed_file *file, size_t line)
{
    for (size_t i = 0; i < MIN(file->reader.bad_lines, JSONL_BAD_LINES_NAMED); i++) {
        if (file->reader.first_bad_lines[i] > line)
            log_warning("%s:%zu: " SKIPPED, file->path, file->reader.first_bad_lines[i]);
    }
    for (size_t i = 0; i < MIN(file->flaw_count, JSONL_BAD_LINES_NAMED); i++) {
        const struct record_flaw *flaw = &file->first_flaws[i];

        if (flaw->line > line)
            log_warning("%s:%zu: %s", file->path, flaw->line, flaw->message);
    }
    if (file->error)
        log_warning("cannot read %s: %s", file->path, strerror(-file->error));
}

static json_object *put_problem(json_object *problems, const char *name, const char *message)
{
    json_object *problem = json_put(problems, NULL, json_object_new_object());

    json_put_text(problem, "file", name);
    json_put_text(problem, "message", message);
    return problem;
}

void jsonl_put_problems(json_object *problems, const char *name, const struct jsonl_reader *reader)
{
    char more[64];

    for (size_t i = 0; i < MIN(reader->bad_lines, JSONL_BAD_LINES_NAMED); i++)
        json_put_count(put_problem(problems, name, SKIPPED), "line", reader->first_bad_lines[i]);
    if (reader->bad_lines > JSONL_BAD_LINES_NAMED) {
        snprintf(more, sizeof(more), "%zu more lines were skipped",
                 reader->bad_lines - JSONL_BAD_LINES_NAMED);
        put_problem(problems, name, more);
    }
}

void followed_file_put_problems(const struct followed_file *file, const char *name,
                                json_object *problems)
{
    char more[80];

    jsonl_put_problems(problems, name, &file->reader);
    if (file->error)
        put_problem(problems, name, strerror(-file->error));
    for (size_t i = 0; i < MIN(file->flaw_count, JSONL_BAD_LINES_NAMED); i++)
        json_put_count(put_problem(problems, name, file->first_flaws[i].message), "line",
                       file->first_flaws[i].line);
    if (file->flaw_count > JSONL_BAD_LINES_NAMED) {
        snprintf(more, sizeof(more), "%zu more lines have such numbers or dates",
                 file->flaw_count - JSONL_BAD_LINES_NAMED);
        put_problem(problems, name, more);
    }
}
