#include "common/ledger/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"

/* The file is as large as the ledger may ever be, so only its used part is mapped. */
enum { MAPPING_STEP = 256 << 10 };

static int map_used_part(int fd, struct mapped_ledger *mapped)
{
    size_t used = mapped->header ? mapped->header->used : LEDGER_FIRST_ENTRY;
    struct stat status;

    if (mapped->header && used <= mapped->readable)
        return 0;
    if (fstat(fd, &status) != 0)
        return -errno;
    if (status.st_size < LEDGER_FIRST_ENTRY)
        return -EAGAIN;
    size_t size =
        MIN(roundup(MIN(used, (size_t)status.st_size), MAPPING_STEP), (size_t)status.st_size);
    void *header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED)
        return -errno;
    if (mapped->header)
        munmap(mapped->header, mapped->readable);
    mapped->header = header;
    mapped->readable = size;
    return 0;
}

static bool is_held(int fd, int operation)
{
    if (flock(fd, operation | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return false;
}

/* The lock is tried first: the process may end in between, but cannot come back. */
static enum process_state state_of(int fd, const struct ledger_header *header)
{
    bool is_alive = is_held(fd, LOCK_SH);

    if (header->ending == LEDGER_EXITED)
        return PROCESS_EXITED;
    if (is_alive)
        return PROCESS_RUNNING;
    return header->ending == LEDGER_CALLS_EXEC ? PROCESS_REPLACED : PROCESS_VANISHED;
}

/* Reading a page that has no block yet could be a SIGBUS, so the magic is read as a file's bytes.
 */
static bool has_magic(int fd)
{
    uint64_t magic;

    return pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) && magic == LEDGER_MAGIC;
}

static int look(int fd, const struct board *board, struct mapped_ledger *mapped)
{
    if (!mapped->header && !has_magic(fd))
        return -EAGAIN;
    int result = map_used_part(fd, mapped);
    if (result)
        return result;
    if (!mapped->header)
        return -EAGAIN;
    enum process_state state = state_of(fd, mapped->header);
    /* A process that has ended may have added entries since. */
    result = map_used_part(fd, mapped);
    if (result)
        return result;
    mapped->state = state;
    if (state == PROCESS_RUNNING)
        mapped->header->seen_alive_ns = monotonic_ns();
    if (state == PROCESS_VANISHED && board && !mapped->end_signal)
        mapped->end_signal = board_signal_that_killed(board, mapped->header->process.pid);
    if (state == PROCESS_VANISHED && mapped->header->may_exit_unseen && !mapped->end_signal)
        mapped->state = PROCESS_EXITED;
    return 0;
}

int ledger_file_look(int folder, const char *name, const struct board *board,
                     struct mapped_ledger *mapped)
{
    int fd = openat(folder, name, O_RDWR | O_CLOEXEC);

    if (fd < 0)
        return -errno;
    int result = look(fd, board, mapped);
    close(fd);
    return result;
}

void ledger_file_close(struct mapped_ledger *mapped)
{
    if (mapped->header)
        munmap(mapped->header, mapped->readable);
    *mapped = (struct mapped_ledger){ 0 };
}

struct board *board_file_open(int folder)
{
    int fd = openat(folder, BOARD_FILE, O_RDWR | O_CLOEXEC);
    void *board = MAP_FAILED;
    struct stat status;

    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) == 0 && (size_t)status.st_size >= sizeof(struct board))
        board = mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return board == MAP_FAILED ? NULL : board;
}

void board_file_close(struct board *board)
{
    if (board)
        munmap(board, sizeof(*board));
}

bool file_is_held(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    bool held = is_held(fd, LOCK_EX);
    close(fd);
    return held;
}
