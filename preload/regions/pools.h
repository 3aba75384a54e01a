/* Threads outside OpenMP that work for a region: those that it starts, and pools that it wakes.
 *
 * A pool is the threads of a library whose calls are hooked, or those that wait at one address,
 * such as a condition variable's, for an older thread. It works for the regions that last gave it
 * work, for as long as they are open. A member takes them up when it wakes. One that is awake may
 * spin and never pass a hook, so it stands by: the giver changes its path for it. */
#pragma once

#include "preload/code/libraries.h"
#include "preload/threads/workers.h"

/* These go through the gate themselves, if they have anything to do. */

/* Whether a thread that is started now is to be a worker. */
bool pools_want_workers(void);

/* On the creator, with the worker's start set. */
void pools_prepare_worker(struct worker_thread *worker);

/* What one thread's call does to others that wait at an address. Only WAKES_ONE can be a lock's. */
enum waking { WAKES_ONE, WAKES_ALL, MEETS_ALL };

/* `caller` is the code that makes the call. */
void pools_before_waking(const void *address, enum waking waking, const void *caller);
void pools_before_waiting(const void *address, const void *caller);
void pools_after_waiting(const void *address, const void *caller);

/* Before a call that gives work to the library's pool, and after one that waits for it. */
void pools_give_to_library(enum library_pool library);
void pools_library_is_done(enum library_pool library);

/* The rest is called in the gate, without the thread's lock. */

/* On the new thread, when it is current_worker. */
void pools_begin_worker(void);

/* After current_thread has been replaced by one that has regions. */
void pools_note_new_state(void);

/* Before a region's first begin. A pool that was started a moment ago may not wait for work yet,
 * and would take it unseen. So this waits, briefly and only a few times in a process. */
void pools_let_new_threads_settle(void);

enum taking_back { TO_ENCLOSING_REGION, TO_PRESENT_PATH };

/* After the calling thread has ended regions that others work for. */
void pools_take_back(enum taking_back destination);

enum doubt { DOUBT_SHARED_POOL, DOUBT_UNSEEN_START, DOUBT_TOO_MANY_TASKS };

/* With workers_lock: flags the handoff's regions, but for those that `other` has too. */
void pools_report_doubt(struct handoff handoff, const struct ledger_row *other, enum doubt doubt);
