#include "cli/launch/unfinished.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/wire/spool.h"

/* Takes ownership of `path`. */
static int add_file(struct unfinished_files *files, char *path)
{
    struct unfinished_file file = { .path = path };

    if (path && ARRAY_APPEND(files->items, files->count, file) == 0)
        return 0;
    free(path);
    return -ENOMEM;
}

/* Another user's is not ours to import either. */
static bool is_orphaned_journal(DIR *folder, const char *name)
{
    int fd =
        spool_run_of(name, JOURNAL_SUFFIX) ? openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC) : -1;
    bool is_orphaned = fd >= 0 && (flock(fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK);

    if (fd >= 0)
        close(fd);
    return is_orphaned;
}

int unfinished_add(struct unfinished_files *files, const char *path)
{
    DIR *folder = opendir(path);
    int result = 0;

    if (!folder)
        return add_file(files, strdup(path));
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));) {
        const char *name = entry->d_name;

        if (strcmp(name, UNFINISHED_FOLDER) == 0) {
            char *inner = text_format("%s/%s", path, name);

            result = inner ? unfinished_add(files, inner) : -ENOMEM;
            free(inner);
        } else if (spool_run_of(name, SPOOL_SUFFIX) || is_orphaned_journal(folder, name)) {
            result = add_file(files, text_format("%s/%s", path, name));
        }
    }
    closedir(folder);
    return result;
}

void unfinished_free(struct unfinished_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].path);
    free(files->items);
    *files = (struct unfinished_files){ 0 };
}

void unfinished_mention(const char *results_dir)
{
    struct unfinished_files files = { 0 };

    if (unfinished_add(&files, results_dir) == 0 && files.count)
        log_info("%s holds measurements that are not stored yet; 'carm import' stores those of "
                 "runs that have ended",
                 results_dir);
    unfinished_free(&files);
}
