#include "common/store/remove.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"

enum { ATTEMPTS_MAX = 5 };

/* Totals that came late would otherwise bring the run back. */
static const char *const journal_suffixes[] = { JOURNAL_SUFFIX, PAUSED_JOURNAL_SUFFIX,
                                                CLOSED_JOURNAL_SUFFIX };

struct journal_files {
    char *paths[ARRAY_LENGTH(journal_suffixes)];
    int fds[ARRAY_LENGTH(journal_suffixes)];
};

/* A collector holds that lock until it has written all files of the run. */
static int lock_journals(const struct stored_run *run, struct journal_files *journals)
{
    int root_length = (int)(run->machine - run->folder), result = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(journal_suffixes); i++) {
        char *path = text_format("%.*s" UNFINISHED_FOLDER "/%s%s", root_length, run->folder,
                                 run->id, journal_suffixes[i]);

        journals->paths[i] = path;
        journals->fds[i] = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
        if (!path)
            result = -ENOMEM;
        if (journals->fds[i] >= 0 && flock(journals->fds[i], LOCK_EX | LOCK_NB) != 0 &&
            errno == EWOULDBLOCK)
            result = -EBUSY;
    }
    return result;
}

static void release_journals(struct journal_files *journals, bool removes)
{
    for (size_t i = 0; i < ARRAY_LENGTH(journal_suffixes); i++) {
        if (journals->fds[i] >= 0 && removes)
            unlink(journals->paths[i]);
        if (journals->fds[i] >= 0)
            close(journals->fds[i]);
        free(journals->paths[i]);
    }
}

struct line_filter {
    const struct stored_run *run;
    FILE *from, *to;
    size_t removed;
};

/* The earlier records of its id go too, since one of them would take its place. */
static bool is_of_run(json_object *record, const struct stored_run *run)
{
    char id[RUN_ID_SIZE];

    if (!stored_run_identify(record, id))
        return false;
    return run->has_own_id ? strcmp(id, run->id) == 0
                           : stored_run_checksum(record) == run->checksum;
}

static int filter_line(const char *line, const char *end, void *context)
{
    struct line_filter *filter = context;
    json_object *record = jsonl_parse(line, end);

    if (is_of_run(record, filter->run)) {
        filter->removed++;
    } else {
        fwrite(line, 1, (size_t)(end - line), filter->to);
        fputc('\n', filter->to);
    }
    json_object_put(record);
    return ferror(filter->to) ? -errno : 0;
}

/* Lines that are no records are kept. Returns -EAGAIN if a writer that takes no lock, as
 * carm-roofline does not, has appended meanwhile. */
static int copy_other_lines(FILE *to, const void *context)
{
    struct line_filter filter = *(const struct line_filter *)context;
    struct jsonl_reader reader = { .shortcut = filter_line, .context = &filter };
    struct stat status;

    filter.to = to;
    rewind(filter.from);
    int result = jsonl_read_on(filter.from, &reader);
    if (result)
        return result;
    if (filter.removed == 0)
        return -ESTALE;
    if (fflush(to) != 0 || fsync(fileno(to)) != 0 || fstat(fileno(filter.from), &status) != 0 ||
        fchmod(fileno(to), status.st_mode & ALLPERMS) != 0)
        return -errno;
    if (fchown(fileno(to), status.st_uid, status.st_gid) != 0 &&
        fchown(fileno(to), (uid_t)-1, status.st_gid) != 0)
        log_debug("the file's group changes: %s", strerror(errno));
    return status.st_size == ftello(filter.from) ? 0 : -EAGAIN;
}

/* Where the file is a link, its target is replaced. */
static int remove_records(const struct stored_run *run, const char *path)
{
    char *target = realpath(path, NULL);
    int fd = target ? results_lock_file(target) : -errno;
    struct line_filter filter = { .run = run, .from = fd >= 0 ? fdopen(fd, "r") : NULL };
    int result = fd < 0 ? fd : -ENOMEM;

    if (filter.from) {
        result = -EAGAIN;
        for (int attempt = 0; result == -EAGAIN && attempt < ATTEMPTS_MAX; attempt++)
            result = results_write_file(target, copy_other_lines, &filter);
        fclose(filter.from);
    } else if (fd >= 0) {
        close(fd);
    }
    free(target);
    return result;
}

static void remove_file(char *path)
{
    if (path && unlink(path) != 0 && errno != ENOENT)
        log_warning("cannot remove %s: %s; nothing needs it now", path, strerror(errno));
    free(path);
}

int stored_run_remove(const struct stored_run *run)
{
    char *path = text_format("%s/" APPLICATIONS_FILE, run->folder);
    struct journal_files journals;

    if (!path)
        return -ENOMEM;
    int result = lock_journals(run, &journals);
    if (result == 0)
        result = remove_records(run, path);
    if (result == 0) {
        remove_file(text_format(RAW_ROWS_PATH, run->folder, run->id));
        remove_file(text_format(TIMELINE_PATH, run->folder, run->id));
    }
    release_journals(&journals, result == 0);
    free(path);
    return result;
}
