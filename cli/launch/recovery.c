#include "cli/launch/recovery.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/launch/orphans.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/ledger/files.h"

/* Above every sequence number that a sender can have used. */
#define RECOVERY_SEQUENCE (UINT64_C(1) << 62)

/* A sender that takes longer cannot undo what we deliver. */
#define SENDER_WAIT_NS (500 * NS_PER_MS)

struct recovery {
    struct link *link;
    int folder;
    struct board *board; /* NULL if no process has reached the folder */
    struct orphan orphans[BOARD_NOTES_MAX];
    size_t orphan_count; /* of those that no ledger speaks for */
    struct ledger_batch batch;
    struct board own_board;
};

static int deliver(struct snapshot *snapshot, void *link)
{
    snapshot->sequence = RECOVERY_SEQUENCE + monotonic_ns();
    return link_deliver(link, snapshot);
}

static void end_sender(const struct recovery *recovery)
{
    uint64_t deadline_ns = monotonic_ns() + SENDER_WAIT_NS;

    recovery->board->is_closed = true;
    board_wake_sender(recovery->board);
    while (file_is_held(recovery->folder, SENDER_LOCK_FILE) && monotonic_ns() < deadline_ns)
        usleep(200);
    recovery->board->is_closed = false;
}

static void forget_orphan(struct recovery *recovery, pid_t pid)
{
    for (size_t i = 0; i < recovery->orphan_count; i++) {
        if (recovery->orphans[i].pid == pid)
            recovery->orphans[i] = recovery->orphans[--recovery->orphan_count];
    }
}

static int recover_ledger(struct recovery *recovery, const char *name)
{
    struct mapped_ledger mapped = { 0 };
    int result = 0;

    if (ledger_file_look(recovery->folder, name, recovery->board, &mapped) == 0) {
        log_debug("reading %s", name);
        if (mapped.state == PROCESS_RUNNING || mapped.state == PROCESS_EXITED)
            forget_orphan(recovery, (pid_t)mapped.header->process.pid);
        result = ledger_send(&mapped, NULL, &recovery->batch, deliver, recovery->link);
    }
    ledger_file_close(&mapped);
    return result;
}

static int deliver_notes(struct recovery *recovery, uint64_t run_id)
{
    struct board *board = recovery->board ? recovery->board : &recovery->own_board;
    struct notice notices[BOARD_NOTES_MAX];
    char process[64];

    for (const struct orphan *orphan = recovery->orphans;
         orphan < recovery->orphans + recovery->orphan_count; orphan++) {
        snprintf(process, sizeof(process), "%s (process %d)", orphan->name, orphan->pid);
        board_add_note(board, process,
                       "it was still running when the command ended; have the command wait for it");
    }
    struct snapshot snapshot = board_snapshot(board, run_id, notices);
    if (snapshot.notice_count == 0)
        return 0;
    return deliver(&snapshot, recovery->link);
}

static int recover_all(struct recovery *recovery, DIR *folder, uint64_t run_id)
{
    recovery->orphan_count = orphans_find(recovery->orphans, BOARD_NOTES_MAX);
    recovery->board = board_file_open(recovery->folder);
    if (recovery->board)
        end_sender(recovery);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!text_starts_with(entry->d_name, LEDGER_FILE_PREFIX))
            continue;
        int result = recover_ledger(recovery, entry->d_name);
        if (result)
            return result;
    }
    return deliver_notes(recovery, run_id);
}

int recover_ledgers(struct link *link, const char *workspace, uint64_t run_id)
{
    DIR *folder = opendir(workspace);

    if (!folder)
        return 0;
    struct recovery *recovery = calloc(1, sizeof(*recovery));
    int result = -ENOMEM;
    if (recovery) {
        recovery->link = link;
        recovery->folder = dirfd(folder);
        result = recover_all(recovery, folder, run_id);
        board_file_close(recovery->board);
    } else {
        log_error("there is no memory to read the command's ledgers with");
    }
    free(recovery);
    closedir(folder);
    return result;
}
