#include "daemon/collector/spool_intake.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/console/log.h"
#include "daemon/collector/run_files.h"

struct taken_file {
    uint64_t stamp;
    char path[];
};

struct intake {
    struct live_run *live;
    pthread_mutex_t *lock; /* held only while a snapshot is taken in */
};

static int compare_files(const void *left, const void *right)
{
    const struct taken_file *a = left, *b = right;

    return strcmp(a->path, b->path) ?: (a->stamp > b->stamp) - (a->stamp < b->stamp);
}

static int take_message(const struct message *message, void *context)
{
    const struct intake *intake = context;

    if (message->type != MESSAGE_SNAPSHOT ||
        message->snapshot.run_id != intake->live->request.run_id)
        return -ENOMSG;
    pthread_mutex_lock(intake->lock);
    bool is_taken = run_files_take_snapshot(intake->live, message);
    pthread_mutex_unlock(intake->lock);
    return is_taken ? 0 : -ENOMEM;
}

static void take_file(struct intake *intake, const char *folder, const char *name)
{
    struct taken_file *file = malloc(sizeof(*file) + strlen(folder) + strlen(name) + sizeof("/"));
    void **taken = &intake->live->taken_spools;

    if (!file)
        return;
    stpcpy(stpcpy(stpcpy(file->path, folder), "/"), name);
    file->stamp = spool_stamp(file->path);
    int result = tfind(file, taken, compare_files)
                     ? -EEXIST
                     : spool_read_path(file->path, take_message, intake);
    if (result && result != -EEXIST && result != -ENOENT)
        log_warning("cannot take in all of %s: %s", file->path, spool_strerror(result));
    if (result || !tsearch(file, taken, compare_files))
        free(file);
}

void spool_intake_read(struct live_run *live, const char *results_dir, pthread_mutex_t *lock)
{
    char *path = text_format("%s/" UNFINISHED_FOLDER, results_dir);

    pthread_mutex_unlock(lock);
    DIR *folder = path ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (spool_run_of(entry->d_name, SPOOL_SUFFIX) == live->request.run_id)
            take_file(&(struct intake){ live, lock }, path, entry->d_name);
    }
    if (folder)
        closedir(folder);
    free(path);
    pthread_mutex_lock(lock);
}

static void remove_and_free(void *item)
{
    struct taken_file *file = item;

    if (spool_stamp(file->path) == file->stamp)
        unlink(file->path);
    free(file);
}

void spool_intake_remove(struct live_run *live)
{
    tdestroy(live->taken_spools, remove_and_free);
    live->taken_spools = NULL;
}
