#include "preload/ledger/folder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/environment.h"
#include "common/wire/private_folder.h"
#include "common/wire/spool.h"
#include "preload/base/guest.h"
#include "preload/base/memory.h"
#include "preload/base/settings.h"

/* A sender that is ending has the board to itself for a moment, and then removes it. */
enum { ATTACH_ATTEMPTS = 200, ATTEMPT_SPACING_NS = 1000000 };

static struct {
    spinlock lock;
    struct board *board;
    char path[256];
    bool is_launchers;
} folder;

void folder_file_path(const char *name, char path[FOLDER_FILE_PATH_SIZE])
{
    snprintf(path, FOLDER_FILE_PATH_SIZE, "%s/%.60s", folder.path, name);
}

/* Its blocks are allocated first: a full disk would otherwise be a SIGBUS in the program. The
 * mapping keeps the lock, in forked children too. */
static int map_board(int fd)
{
    struct stat status;
    long result = KERNEL_CALL(SYS_flock, fd, LOCK_SH | LOCK_NB);

    if (result < 0)
        return (int)result;
    if (fstat(fd, &status) != 0 || status.st_nlink == 0)
        return -EAGAIN;
    if ((size_t)status.st_size < sizeof(struct board)) {
        if (soft_limit(RLIMIT_FSIZE) < sizeof(struct board))
            return -EFBIG;
        result = KERNEL_CALL(SYS_fallocate, fd, 0, 0, sizeof(struct board));
        if (result == -EOPNOTSUPP)
            result = KERNEL_CALL(SYS_ftruncate, fd, sizeof(struct board));
        if (result < 0)
            return (int)result;
    }
    folder.board = memory_map(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    return folder.board ? 0 : -ENOMEM;
}

static int open_board(enum folder_need need)
{
    char path[FOLDER_FILE_PATH_SIZE];

    folder_file_path(BOARD_FILE, path);
    int fd = kernel_open(path, O_RDWR | (need == FOLDER_MADE_IF_NEEDED ? O_CREAT : 0));
    if (fd < 0)
        return fd;
    int result = map_board(fd);
    kernel_close(fd);
    return result;
}

static int attach_at_path(enum folder_need need)
{
    bool makes_folder = need == FOLDER_MADE_IF_NEEDED && !folder.is_launchers;

    for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
        if (makes_folder && mkdir(folder.path, S_IRWXU) != 0 && errno != EEXIST)
            return -errno;
        int result = open_board(need);
        if (result != -EAGAIN && !(result == -ENOENT && makes_folder))
            return result;
        KERNEL_CALL(SYS_nanosleep, &(struct timespec){ .tv_nsec = ATTEMPT_SPACING_NS });
    }
    return -ETIMEDOUT;
}

/* Even on a shared file system, a mapped file is no way to reach another host. */
static int attach_to_launchers(enum folder_need need)
{
    const char *path = settings_value(ENV_LEDGER_DIR, "");

    folder.is_launchers = *path && strlen(path) < sizeof(folder.path) && !settings_host_is_remote();
    text_copy(folder.path, sizeof(folder.path), path);
    return folder.is_launchers ? attach_at_path(need) : -ENOENT;
}

/* Not $TMPDIR, which may be on a network, and differs between tasks under some batch systems. */
static int attach_below(const char *parent, enum folder_need need)
{
    folder.is_launchers = false;
    size_t length =
        (size_t)snprintf(folder.path, sizeof(folder.path), "%s/carm-%u", parent, geteuid());
    if (need == FOLDER_MADE_IF_NEEDED)
        mkdir(folder.path, S_IRWXU);
    if (!folder_is_private(folder.path))
        return -EACCES;
    snprintf(folder.path + length, sizeof(folder.path) - length,
             "/" OWN_FOLDER_PREFIX RUN_ID_FORMAT "-%08x", settings.run_id,
             spool_checksum(settings.host, strlen(settings.host)));
    return attach_at_path(need);
}

struct board *folder_attach(enum folder_need need)
{
    if (folder.board || !spinlock_try(&folder.lock))
        return folder.board;
    int saved_errno = errno;
    if (attach_to_launchers(need) != 0 && attach_below("/tmp", need) != 0 &&
        attach_below("/dev/shm", need) != 0)
        *folder.path = '\0';
    errno = saved_errno;
    spinlock_release(&folder.lock);
    return folder.board;
}

const char *folder_path(void)
{
    return folder.path;
}

bool folder_is_read_by_launcher(void)
{
    return folder.board && folder.is_launchers;
}
