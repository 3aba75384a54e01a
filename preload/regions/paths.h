/* Changes a thread's path other than at its end: it works for the regions of another thread, or
 * ends a region while others stay open inside it. All of its rows are closed, and those of the new
 * path opened, at one reading. */
#pragma once

#include "preload/threads/checkpoint.h"

/* What the calling thread's work is for, if it gives some away now. `thread` may be NULL. These two
 * need no gate, and call nothing. */
static inline struct handoff handoff_from(struct thread *thread)
{
    struct ledger_row *path = thread ? thread->rows.path : NULL;

    if (!path)
        return (struct handoff){ 0 };
    if (thread->regions.depth <= thread->regions.first_charged)
        return thread->regions.adopted;
    return (struct handoff){ thread, path, path->last_ns, thread->regions.depth };
}

/* Equal for paths that have the same names, on any threads. */
uint64_t path_hash(const struct thread *thread);

/* The part of it whose calls are still open. */
struct handoff handoff_still_open(struct handoff handoff);

/* Whether a row of the path, which may be NULL, has that name. */
bool path_has_name(const struct ledger_row *path, const char *name);

/* These two need the thread's lock. */

/* The thread works for `handoff` in place of what it did, and for its own frames from
 * `first_charged` on. Only a thread that stands by is changed BY_OTHER_THREAD. */
void path_adopt(struct thread *thread, struct handoff handoff, uint32_t first_charged,
                enum checkpoint_caller caller);

/* On the thread. */
void path_end_overlapping(struct thread *thread, uint32_t level);

/* On the thread, with its lock, just after it has taken up work. Others have waited while it was
 * made ready for that, since `since_ns`, so the point's time may be too long by as much. */
void path_note_delay(struct thread *thread, uint64_t since_ns);
