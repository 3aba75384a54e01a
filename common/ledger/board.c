#include "common/ledger/board.h"

#include <signal.h>
#include <string.h>

#include "common/base/futex.h"
#include "common/base/random.h"
#include "common/base/text.h"

struct board_note *board_add_note(struct board *board, const char *process, const char *reason)
{
    for (size_t i = 0; i < BOARD_NOTES_MAX; i++) {
        const struct board_note *known = &board->notes[i];

        if (known->is_valid && strncmp(known->process, process, sizeof(known->process) - 1) == 0)
            return NULL;
    }
    for (struct board_note *note = board->notes; note < board->notes + BOARD_NOTES_MAX; note++) {
        if (atomic_exchange(&note->is_taken, true))
            continue;
        text_copy(note->process, sizeof(note->process), process);
        text_copy(note->reason, sizeof(note->reason), reason);
        note->is_valid = true;
        return note;
    }
    return NULL;
}

void board_remove_note(struct board_note *note)
{
    if (!note)
        return;
    note->is_valid = false;
    note->is_taken = false;
}

void board_add_death(struct board *board, uint32_t pid, uint32_t signal_number)
{
    struct board_death *death = &board->deaths[board->death_count++ % BOARD_DEATHS_MAX];

    death->pid = 0;
    death->signal = signal_number;
    death->pid = pid;
}

uint32_t board_signal_that_killed(const struct board *board, uint32_t pid)
{
    for (size_t i = 0; i < BOARD_DEATHS_MAX; i++) {
        if (board->deaths[i].pid == pid && board->deaths[i].signal < NSIG)
            return board->deaths[i].signal;
    }
    return 0;
}

struct snapshot board_snapshot(const struct board *board, uint64_t run_id,
                               struct notice notices[BOARD_NOTES_MAX])
{
    struct snapshot snapshot = { .run_id = run_id,
                                 .process = { .id = random_id(), .rank = UNKNOWN_NUMBER },
                                 .state = PROCESS_EXITED,
                                 .notices = notices };

    for (const struct board_note *note = board->notes; note < board->notes + BOARD_NOTES_MAX;
         note++) {
        if (!note->is_valid)
            continue;
        struct notice *notice = &notices[snapshot.notice_count++];
        *notice = (struct notice){ .kind = NOTICE_NOT_FOLLOWED };
        memcpy(notice->region, note->process, sizeof(note->process) - 1);
        memcpy(notice->detail, note->reason, sizeof(note->reason) - 1);
    }
    return snapshot;
}

void board_wake_sender(struct board *board)
{
    board->wakeups++;
    futex_wake(&board->wakeups);
}
