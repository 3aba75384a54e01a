#include "daemon/collector/spool_intake.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "daemon/collector/run_files.h"

struct taken_file {
    uint64_t stamp;
    char path[];
};

static int compare_files(const void *left, const void *right)
{
    const struct taken_file *a = left, *b = right;

    if (a->stamp != b->stamp)
        return COMPARE(a->stamp, b->stamp);
    return strcmp(a->path, b->path);
}

static int take_message(const struct message *message, void *context)
{
    struct live_run *live = context;

    if (message->type != MESSAGE_SNAPSHOT || message->snapshot.run_id != live->request.run_id)
        return -ENOMSG;
    live_run_lock_to_write(live);
    int result = run_files_take_snapshot(live, message);
    live_run_unlock(live);
    return result;
}

static void take_file(struct live_run *live, const char *folder, const char *name)
{
    struct taken_file *file = malloc(sizeof(*file) + strlen(folder) + strlen(name) + sizeof("/"));

    if (!file)
        return;
    stpcpy(stpcpy(stpcpy(file->path, folder), "/"), name);
    file->stamp = spool_stamp(file->path);
    if (tfind(file, &live->taken_spools, compare_files)) {
        free(file);
        return;
    }
    int result = spool_read_path(file->path, take_message, live);
    if (result && result != -ENOENT)
        log_warning("cannot take in all of %s: %s", file->path, spool_strerror(result));
    if (result || !tsearch(file, &live->taken_spools, compare_files))
        free(file);
}

void spool_intake_read(struct live_run *live, const char *results_dir, size_t spare_bytes)
{
    char *path = text_format("%s/" UNFINISHED_FOLDER, results_dir);
    DIR *folder = path ? opendir(path) : NULL;

    live_run_lock_to_write(live);
    live->run.bytes_max = live->run.bytes + spare_bytes;
    live_run_unlock(live);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (spool_run_of(entry->d_name, SPOOL_SUFFIX) == live->request.run_id)
            take_file(live, path, entry->d_name);
    }
    if (folder)
        closedir(folder);
    free(path);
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
