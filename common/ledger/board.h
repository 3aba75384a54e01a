/* The board: a small file that a run's processes on one host share, beside their ledgers. It holds
 * what no single ledger can say. A file of zeros is an empty board. Each process that maps it holds
 * a shared flock on it, so the sender can tell when all are gone. Nothing here allocates or locks.
 */
#pragma once

#include <stdatomic.h>

#include "common/wire/message.h"

#define BOARD_FILE "board"

/* The host's sender holds an exclusive flock on this file for as long as it runs. */
#define SENDER_LOCK_FILE "sender"
#define SENDER_PROCESS_NAME "carm-sender"

enum { BOARD_NOTES_MAX = 32, BOARD_DEATHS_MAX = 256 };

/* The host's windows, which preload/observer/schedule.c keeps. Times are monotonic. */
struct window_schedule {
    _Atomic uint64_t first_start_ns; /* of a process */
    _Atomic uint32_t process_count;
    _Atomic uint32_t number; /* of the latest window, as are the next four */
    _Atomic uint64_t opened_ns, active_ns;
    _Atomic uint64_t delay_ns;      /* the most that one thread lost in it */
    _Atomic uint64_t cost_ns;       /* the most that the run can have lost */
    _Atomic uint32_t joined_number; /* of the latest that a second thread came into */
    _Atomic uint64_t earlier_delay_ns, earlier_cost_ns;
};

struct board {
    _Atomic uint32_t wakeups; /* a futex that the sender waits on */
    _Atomic bool is_closed;   /* carm profile takes the ledgers over, and the sender is to end */
    _Atomic uint32_t death_count;
    /* Processes that are not measured. */
    struct board_note {
        _Atomic bool is_taken, is_valid;
        char process[160];
        char reason[NOTICE_DETAIL_SIZE];
    } notes[BOARD_NOTES_MAX];
    /* The latest children that their parents saw killed. */
    struct board_death {
        _Atomic uint32_t pid;
        uint32_t signal;
    } deaths[BOARD_DEATHS_MAX];
    struct window_schedule windows;
};

/* Notes that `process` is not measured; `reason` has the cause and the remedy. Returns the note, or
 * NULL if the process has one already or there is no room. */
struct board_note *board_add_note(struct board *board, const char *process, const char *reason);

/* Takes a note back. NULL is fine. */
void board_remove_note(struct board_note *note);

void board_add_death(struct board *board, uint32_t pid, uint32_t signal_number);

/* 0 if no parent has seen it killed. */
uint32_t board_signal_that_killed(const struct board *board, uint32_t pid);

/* The notes, as the snapshot of a new process that has no rows. It borrows `notices`. */
struct snapshot board_snapshot(const struct board *board, uint64_t run_id,
                               struct notice notices[BOARD_NOTES_MAX]);

void board_wake_sender(struct board *board);
