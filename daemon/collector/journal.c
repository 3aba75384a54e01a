#include "daemon/collector/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"

#define RETRY_NS (5 * NS_PER_S)
#define PARTIAL_SUFFIX ".partial" /* also of a spool file, until it is whole */

enum { GROWTH_FACTOR = 4, GROWTH_FLOOR = 4 << 20, KEPT_S = 31 * 24 * 3600 };

static const char *const suffixes[JOURNAL_STATE_COUNT] = { JOURNAL_SUFFIX, PAUSED_JOURNAL_SUFFIX,
                                                           CLOSED_JOURNAL_SUFFIX };

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const struct journal *journal, const char *suffix)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "%s%s", journal->stem, suffix);
    return path;
}

int journal_init(struct journal *journal, const char *results_dir, uint64_t run_id)
{
    *journal = (struct journal){
        .stem = text_format("%s/" UNFINISHED_FOLDER "/" RUN_ID_FORMAT, results_dir, run_id),
        .fd = -1,
    };
    return journal->stem ? 0 : -ENOMEM;
}

/* Some cluster file systems have no locks, which is no reason to keep no journal. */
static int open_locked(const char *path, int flags)
{
    int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0600);
    struct stat status;

    if (fd < 0)
        return -errno;
    /* A file without a name is one that its collector has just replaced or finished with. */
    if ((flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        (fstat(fd, &status) == 0 && status.st_nlink == 0)) {
        close(fd);
        return -EWOULDBLOCK;
    }
    return fd;
}

int journal_take(struct journal *journal, enum journal_state latest)
{
    for (enum journal_state state = 0; state < JOURNAL_STATE_COUNT; state++) {
        struct path path = path_of(journal, suffixes[state]);

        if (access(path.text, F_OK) != 0)
            continue;
        int fd = state > latest ? -EALREADY : open_locked(path.text, 0);
        if (fd < 0)
            return fd;
        journal->fd = fd;
        journal->state = state;
        return 0;
    }
    return -ENOENT;
}

int journal_replay(struct journal *journal, spool_visitor *visit, void *context)
{
    int result = spool_read(journal->fd, visit, context, &journal->size);

    journal->compact_size = journal->size / GROWTH_FACTOR;
    if (result == -ENODATA)
        return ftruncate(journal->fd, journal->size) ? -errno : 0;
    if (result == -EBADMSG) {
        journal->is_behind = true;
        if (link(path_of(journal, suffixes[journal->state]).text,
                 path_of(journal, ".damaged").text))
            log_debug("cannot keep the damaged journal: %s", strerror(errno));
    }
    return result;
}

void journal_append(struct journal *journal, const struct message *message)
{
    if (journal->fd < 0 || journal->is_behind)
        return;
    ssize_t written = spool_write(journal->fd, message);
    if (written < 0)
        journal->is_behind = true;
    else
        journal->size += written;
}

void journal_append_if_room(struct journal *journal, const struct message *message)
{
    if (journal->is_behind)
        return;
    journal_append(journal, message);
    if (journal->is_behind && ftruncate(journal->fd, journal->size) == 0)
        journal->is_behind = false;
}

bool journal_wants_rewrite(const struct journal *journal)
{
    return monotonic_ns() >= journal->retry_ns &&
           (journal->fd < 0 || journal->is_behind ||
            journal->size > GROWTH_FACTOR * journal->compact_size + GROWTH_FLOOR);
}

/* Fills the open file at `path`, and gives it the name of the journal that it replaces. */
static int write_in_place_of(const struct journal *old, struct journal *fresh, const char *path,
                             journal_filler *fill, const void *context)
{
    if (spool_write_magic(fresh->fd) > 0)
        fill(fresh, context);
    if (fresh->is_behind || fresh->size == SPOOL_MAGIC_SIZE)
        return -ENOSPC;
    /* A crash of the host must not find an empty file in the place of the old one. */
    if (old->fd >= 0 && fdatasync(fresh->fd) != 0)
        return -errno;
    return rename(path, path_of(old, suffixes[old->state]).text) ? -errno : 0;
}

static int rewrite(struct journal *journal, journal_filler *fill, const void *context)
{
    struct path partial = path_of(journal, PARTIAL_SUFFIX), folder = partial;
    struct journal fresh = { .stem = journal->stem,
                             .state = journal->state,
                             .size = SPOOL_MAGIC_SIZE };

    *strrchr(folder.text, '/') = '\0';
    int result = results_make_folder(folder.text);
    if (result)
        return result;
    fresh.fd = open_locked(partial.text, O_CREAT | O_TRUNC);
    if (fresh.fd < 0)
        return fresh.fd;
    result = write_in_place_of(journal, &fresh, partial.text, fill, context);
    if (result) {
        unlink(partial.text);
        close(fresh.fd);
        return result;
    }
    if (journal->fd >= 0)
        close(journal->fd);
    fresh.compact_size = fresh.size;
    *journal = fresh;
    return 0;
}

int journal_rewrite(struct journal *journal, journal_filler *fill, const void *context)
{
    int result = rewrite(journal, fill, context);

    if (result)
        journal->retry_ns = monotonic_ns() + RETRY_NS;
    return result;
}

void journal_rescue(struct journal *journal, journal_filler *fill, const void *context)
{
    char folder[64];

    if (journal_rewrite(journal, fill, context) == 0 ||
        spool_make_fallback_folder(folder, sizeof(folder)) != 0)
        return;
    struct journal moved = { .stem = text_format("%s/%s", folder, text_base_name(journal->stem)),
                             .fd = -1 };
    if (!moved.stem || journal_rewrite(&moved, fill, context) != 0) {
        journal_close(&moved);
        return;
    }
    journal_remove(journal);
    journal_close(journal);
    *journal = moved;
}

void journal_set_state(struct journal *journal, enum journal_state state)
{
    if (journal->fd < 0 || rename(path_of(journal, suffixes[journal->state]).text,
                                  path_of(journal, suffixes[state]).text) == 0)
        journal->state = state;
}

void journal_remove(struct journal *journal)
{
    if (journal->fd >= 0)
        unlink(path_of(journal, suffixes[journal->state]).text);
}

void journal_close(struct journal *journal)
{
    if (journal->fd >= 0)
        close(journal->fd);
    free(journal->stem);
    *journal = (struct journal){ .fd = -1 };
}

void journals_prune(const char *results_dir)
{
    char *path = text_format("%s/" UNFINISHED_FOLDER, results_dir);
    DIR *folder = path ? opendir(path) : NULL;
    struct stat status;

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if ((spool_run_of(entry->d_name, PARTIAL_SUFFIX) ||
             spool_run_of(entry->d_name, suffixes[JOURNAL_PAUSED]) ||
             spool_run_of(entry->d_name, suffixes[JOURNAL_CLOSED])) &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
            time(NULL) - status.st_mtime > KEPT_S)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
    free(path);
}
