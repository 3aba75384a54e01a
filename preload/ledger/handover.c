#include "preload/ledger/handover.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/base/futex.h"
#include "preload/base/memory.h"
#include "preload/base/seccomp.h"
#include "preload/ledger/folder.h"
#include "preload/ledger/sender_start.h"
#include "preload/ledger/spool_file.h"
#include "preload/ledger/writer.h"

#define EXIT_WAIT_NS (2500 * NS_PER_MS)
#define SENDER_CHECK_PERIOD_NS (100 * NS_PER_MS)

static struct board_note *own_note;

struct board_note *handover_note_unmeasured(const char *process, const char *reason)
{
    struct board *board =
        folder_attach(process_is_sandboxed ? FOLDER_IF_IT_EXISTS : FOLDER_MADE_IF_NEEDED);

    if (!board)
        return NULL;
    struct board_note *note = board_add_note(board, process, reason);
    if (!folder_is_read_by_launcher() && sender_start_unless_running() == 0)
        board_wake_sender(board);
    return note;
}

void handover_note_death(uint32_t pid, uint32_t signal_number)
{
    struct board *board = process_is_sandboxed ? NULL : folder_attach(FOLDER_IF_IT_EXISTS);

    if (!board)
        return;
    board_add_death(board, pid, signal_number);
    board_wake_sender(board);
}

/* strerror may allocate. */
static const char *why_there_is_no_file(int error)
{
    switch (-error) {
    case EACCES:
    case EPERM:
        return "it runs as another user than the one who started the run, as after setuid, and may "
               "not write to the run's folder; profile it as that user";
    case ENOENT:
        return "the run's folder is out of its reach, as after chroot; make /tmp reachable";
    case EMFILE:
    case ENFILE:
        return "it had no descriptor free to make its ledger with; raise ulimit -n";
    case EFBIG:
        return "its limit on the size of files leaves no room for its ledger; raise ulimit -f";
    case ENOMEM:
        return "there was no memory for its ledger; raise ulimit -v";
    default:
        return "its ledger could not be written; free some space in /tmp, or in $TMPDIR";
    }
}

int handover_begin(const struct ledger_header *header)
{
    char process[PROCESS_NAME_SIZE + 32];
    int file_error;
    int result = ledger_create(header, &file_error);

    own_note = NULL;
    if (!file_error) {
        sender_start_unless_running();
        return 0;
    }
    snprintf(process, sizeof(process), "%s (process %u)", header->process.name,
             header->process.pid);
    own_note = handover_note_unmeasured(process, why_there_is_no_file(file_error));
    return result;
}

static int wait_for_sender(struct ledger_header *header)
{
    uint64_t deadline_ns = monotonic_ns() + EXIT_WAIT_NS;

    if (!ledger_is_on_file() || sender_start_unless_running() != 0)
        return -ESRCH;
    board_wake_sender(folder_attach(FOLDER_IF_IT_EXISTS));
    do {
        futex_wait(&header->is_handed_over, false, monotonic_ns() + SENDER_CHECK_PERIOD_NS);
    } while (!header->is_handed_over && monotonic_ns() < deadline_ns && sender_is_running());
    return header->is_handed_over ? 0 : -ETIMEDOUT;
}

static void spool_own_ledger(enum process_state state)
{
    const struct mapped_ledger mapped = { ledger_header(), SIZE_MAX, state, 0 };
    const struct mapped_ledger *const ledgers[] = { &mapped };
    struct spool_contents contents = { ledgers, 1, folder_attach(FOLDER_IF_IT_EXISTS), NULL };
    struct spool_file *file = memory_reserve(NULL, sizeof(*file));
    int cancel_state;

    if (!file)
        return;
    file->id = mapped.header->process.id;
    if (own_note)
        own_note->is_valid = false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (spool_file_save(file, &contents) == 0 && state == PROCESS_EXITED &&
        !mapped.header->process.has_ledger_file)
        ledger_remove_file();
    pthread_setcancelstate(cancel_state, NULL);
    if (own_note)
        own_note->is_valid = !file->is_in_results;
    memory_release(file, sizeof(*file));
}

void handover_before_exec(void)
{
    ledger_header()->ending = LEDGER_CALLS_EXEC;
    if (process_is_sandboxed)
        return;
    if (!ledger_is_on_file() || !sender_is_running())
        spool_own_ledger(PROCESS_REPLACED);
    else if (!ledger_header()->process.has_ledger_file)
        board_wake_sender(folder_attach(FOLDER_IF_IT_EXISTS));
}

void handover_after_failed_exec(void)
{
    ledger_header()->ending = LEDGER_NOT_ENDED;
}

void handover_finish(void)
{
    struct ledger_header *header = ledger_header();

    if (atomic_exchange(&header->ending, LEDGER_EXITED) == LEDGER_EXITED || process_is_sandboxed)
        return;
    bool is_in_good_hands =
        header->process.has_ledger_file ? sender_is_running() : wait_for_sender(header) == 0;
    if (!is_in_good_hands)
        spool_own_ledger(PROCESS_EXITED);
}
