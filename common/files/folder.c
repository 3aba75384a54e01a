#include "common/files/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/random.h"
#include "common/base/text.h"
#include "common/console/log.h"

enum { WRITE_BUFFER_SIZE = 256 << 10 };

/* The user behind sudo, whose results folder is the default one; NULL without sudo. */
static const struct passwd *sudo_user(void)
{
    const char *uid = getenv("SUDO_UID");

    return uid && *uid && geteuid() == 0 ? getpwuid((uid_t)strtoul(uid, NULL, 10)) : NULL;
}

/* A root-owned file in a user's home would fail that user's next run without sudo. */
static void give_to_sudo_user(const char *path)
{
    const struct passwd *user = sudo_user();

    if (user && text_starts_with(path, user->pw_dir) && path[strlen(user->pw_dir)] == '/' &&
        lchown(path, user->pw_uid, user->pw_gid) != 0)
        log_debug("%s stays root's: %s", path, strerror(errno));
}

char *results_default_root(void)
{
    const char *data_home = getenv("XDG_DATA_HOME");
    const char *home = getenv("HOME");
    const struct passwd *user = sudo_user();

    if (data_home && *data_home == '/')
        return text_format("%s/carm", data_home);
    if (!user && !(home && *home))
        user = getpwuid(getuid());
    if (user)
        home = user->pw_dir;
    return text_format("%s/.local/share/carm", home ? home : "");
}

char *results_prepare_root(const char *chosen, const char *option)
{
    char *wanted = chosen ? strdup(chosen) : results_default_root();
    int result = wanted ? results_make_folder(wanted) : -ENOMEM;
    char *root = NULL;

    if (result == 0 && (access(wanted, W_OK | X_OK) != 0 || !(root = realpath(wanted, NULL))))
        result = -errno;
    if (result) {
        log_error("cannot write results to %s: %s", wanted ? wanted : "", strerror(-result));
        log_hint("choose a writable folder with %s", option);
    }
    free(wanted);
    return root;
}

bool results_name_is_safe(const char *name)
{
    return *name && strlen(name) <= NAME_MAX && !strchr(name, '/') && strcmp(name, ".") != 0 &&
           strcmp(name, "..") != 0;
}

static int make_one_folder(const char *path)
{
    struct stat status;

    if (mkdir(path, 0777) == 0) {
        give_to_sudo_user(path);
        return 0;
    }
    int error = errno;
    if (stat(path, &status) != 0)
        return -error;
    return S_ISDIR(status.st_mode) ? 0 : -ENOTDIR;
}

int results_make_folder(const char *path)
{
    char *prefix = strdup(path);
    int result = prefix ? 0 : -ENOMEM;

    for (char *slash = prefix; result == 0 && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        result = make_one_folder(prefix);
        *slash = '/';
    }
    free(prefix);
    return result ? result : make_one_folder(path);
}

static int write_all(int fd, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(fd, bytes, size);

        if (written < 0 && errno != EINTR)
            return -errno;
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
    return 0;
}

int results_append_locked(int fd, const char *line)
{
    off_t size = lseek(fd, 0, SEEK_END);
    char last = '\n';

    if (size < 0 || (size > 0 && pread(fd, &last, 1, size - 1) < 0))
        return -errno;
    /* A line that another writer left torn must not swallow this one. */
    char *text = text_format("%s%s\n", last == '\n' ? "" : "\n", line);
    int result = text ? write_all(fd, text, strlen(text)) : -ENOMEM;
    if (result == 0 && fdatasync(fd) != 0)
        result = -errno;
    if (result && ftruncate(fd, size) != 0)
        log_debug("cannot take back a partial line: %s", strerror(errno));
    free(text);
    return result;
}

/* Whoever removes lines puts a new file in the place of the one that others wait to lock. */
static bool was_replaced(int fd, const char *path)
{
    struct stat held, named;

    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino != named.st_ino;
}

int results_lock_file(const char *path)
{
    for (;;) {
        int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

        if (fd < 0)
            return -errno;
        give_to_sudo_user(path);
        /* Some cluster file systems have no locks; one write of a whole line is then the best left.
         */
        while (flock(fd, LOCK_EX) != 0 && errno == EINTR)
            continue;
        if (!was_replaced(fd, path))
            return fd;
        close(fd);
    }
}

int results_append_line(const char *path, const char *line)
{
    int fd = results_lock_file(path);

    if (fd < 0)
        return fd;
    int result = results_append_locked(fd, line);
    close(fd);
    return result;
}

int results_write_file(const char *path, int (*fill)(FILE *file, const void *context),
                       const void *context)
{
    char *partial = text_format("%s.%" PRIx64 ".partial", path, random_id());
    FILE *file = partial ? fopen(partial, "wxe") : NULL;
    int result = file ? 0 : -errno;
    char *buffer = malloc(WRITE_BUFFER_SIZE);

    if (file) {
        if (buffer)
            setvbuf(file, buffer, _IOFBF, WRITE_BUFFER_SIZE);
        result = fill(file, context);
        if (result == 0 && (fflush(file) != 0 || fsync(fileno(file)) != 0))
            result = -errno;
        if (fclose(file) != 0 && result == 0)
            result = -errno;
        if (result == 0 && rename(partial, path) != 0)
            result = -errno;
        if (result)
            unlink(partial);
        else
            give_to_sudo_user(path);
    }
    free(buffer);
    free(partial);
    return result;
}
