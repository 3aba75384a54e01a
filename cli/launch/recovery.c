#include "cli/launch/recovery.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/ledger/reader.h"

/* Above every sequence number that the process itself can have used. */
#define RECOVERY_SEQUENCE (UINT64_C(1) << 62)

static enum process_state state_of(const struct ledger_header *ledger, int fd)
{
    if (atomic_load(&ledger->exited))
        return PROCESS_EXITED;
    bool still_held = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return still_held ? PROCESS_RUNNING : PROCESS_VANISHED;
}

static int recover_file(struct link *link, int fd, const char *name)
{
    struct stat status;
    bool delivered = true;

    if (fstat(fd, &status) != 0 || status.st_size < LEDGER_FIRST_ENTRY)
        return 0;
    struct ledger_reader reader = {
        .ledger = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, fd, 0),
        .readable = (size_t)status.st_size,
        .next_sequence = RECOVERY_SEQUENCE + monotonic_ns(),
    };
    if (reader.ledger == MAP_FAILED)
        return 0;
    log_debug("reading %s", name);
    if (reader.ledger->magic == LEDGER_MAGIC)
        delivered = ledger_send_changes(&reader, state_of(reader.ledger, fd), link_deliver, link);
    munmap((void *)reader.ledger, reader.readable);
    free(reader.delivered_versions);
    return delivered ? 0 : -1;
}

int recover_ledgers(struct link *link, const char *workspace)
{
    DIR *folder = opendir(workspace);
    int result = 0;

    if (!folder)
        return 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));) {
        if (!text_starts_with(entry->d_name, LEDGER_FILE_PREFIX))
            continue;
        int fd = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            result = recover_file(link, fd, entry->d_name);
            close(fd);
        }
    }
    closedir(folder);
    return result;
}
