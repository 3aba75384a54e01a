/* Makes sense of what a thread logs in its windows: the short stretches of a run in which the
 * engine logs every address and path. docs/explaining-loops.md has the methods.
 *
 * Only its own thread uses an observer, with the lock of its rows. Nothing here calls malloc. */
#pragma once

#include "preload/observer/code.h"
#include "preload/observer/schedule.h"

/* A log is full at the first size, which its writer notices only at the start of a fragment. */
enum { LOG_WORDS = 1 << 14, LOG_OVERRUN_WORDS = 1 << 13 };

struct observer;

/* Writes an instruction as an assembler would take it; or only its name. */
typedef void instruction_formatter(const struct described_instruction *instruction, bool only_name,
                                   char text[CULPRIT_TEXT_SIZE]);

/* Once per process. Returns 0, or -ENODATA if the sizes of the caches are not known. */
int observers_start(void);
void observers_forget_parent(void);

/* NULL when out of memory. It lasts as long as the process, and borrows the rows. */
struct observer *observer_new(struct row_table *rows, instruction_formatter *format);

struct observed_code *observer_code(struct observer *observer);

/* Outside a window, after the thread's counters have been collected and its samples taken. */
void observer_update(struct observer *observer, uint64_t now_ns);

/* For a thread that is at `site`. If this returns true, the caller updates the observer and opens
 * the window. */
bool observer_wants_window(struct observer *observer, site_id site, uint64_t now_ns);
void observer_open_window(struct observer *observer, uint64_t now_ns);

/* A copy or a fill by one instruction, which logs nothing. */
struct string_access {
    site_id site;
    uint64_t source, destination; /* the first is 0 for a fill */
    uint64_t size;                /* 0 if there is none */
};

struct batch {
    uint64_t *words; /* are overwritten */
    size_t count;
    uint64_t elapsed_ns;         /* while they were logged */
    struct string_access string; /* that came before them */
};

/* Returns the time that the batch's work would have taken outside a window, which it has added to
 * the rows of its sites. */
uint64_t observer_take_batch(struct observer *observer, const struct batch *batch, uint64_t now_ns);

/* Whether the window may go on, after this loss; and, right after a
 * batch, whether it also should. */
bool observer_may_stay(const struct observer *observer, uint64_t now_ns, struct window_loss loss);
bool observer_wants_more(struct observer *observer, uint64_t now_ns, struct window_loss loss);

/* For an instruction of the last batch's last path. The mask has a bit for each active lane. */
void observer_take_operands(struct observer *observer,
                            const struct described_instruction *instruction, bool has_subnormal,
                            uint64_t mask);

void observer_close_window(struct observer *observer);
