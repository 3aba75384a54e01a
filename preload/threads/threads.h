/* The one registry of a process's measured threads. Unless a function says otherwise, it is called
 * through the gate or from the engine's dispatcher, and does nothing in a process that is not
 * measured. */
#pragma once

#include "preload/threads/thread.h"

/* True while this process is measured. A fork of any kind clears it in the child. Needs no gate. */
extern const volatile bool *threads_are_measured;

struct threads_plan {
    const struct thread_counting *counting;
    bool counts_whole; /* every thread from its start, and not its regions */
    bool uses_timers;  /* after timer_claim_signal; else no samples, and few checkpoints */
};

/* Once per process, when it has a ledger. Returns 0 or -errno. */
int threads_start(const struct threads_plan *plan);

/* Whether new threads are counted whole. Needs no gate. */
bool threads_count_whole(void);

/* Room for a thread that the caller is about to start, or NULL. The new thread passes it to
 * threads_add_whole. Neither of these needs the gate. */
struct thread *threads_reserve(void);
void threads_release(struct thread *reserved);

/* Makes current_thread. `reserved` may be NULL. The thread's end is noticed by itself. */
void threads_add_whole(struct thread *reserved);

/* Flags the run for a thread that is not measured. */
void threads_note_lack_of_memory(void);

/* Makes current_thread one that has regions, and returns it; or NULL when out of memory. If it was
 * counted whole, that ends, and new threads are not. */
struct thread *threads_add_for_regions(void);

/* Makes current_thread stand by, and returns it; or NULL when out of memory. One that is counted
 * whole stays so. */
struct thread *threads_stand_by(void);

/* For the timer's signal, with the lock: a thread that was counted whole until another began the
 * first region may run natively. */
void threads_stop_obsolete_counting(void);

/* Takes any thread's lock. Returns 0, or -ETIMEDOUT if that thread was stopped with it. */
int threads_lock_in_time(struct thread *thread);

void threads_checkpoint_own(void);
void threads_checkpoint_all(void);

struct thread_activity {
    uint64_t outermost_begins; /* ever, by ended threads too */
    bool any_in_region;        /* of its own */
};

struct thread_activity threads_activity_beside(const struct thread *thread);

/* At the process's exit. With `ends_caller` false, the calling thread may go on in translated code.
 */
void threads_finish(bool ends_caller);

/* Makes the last system calls, among them those that the caller's first region would need. */
void threads_prepare_for_sandbox(void);

/* For good. */
void threads_stop_measuring(void);

void threads_forget_parent(void);

/* Whether a region with this hash was open on the thread that forked this process. */
bool threads_was_open_at_fork(uint64_t hash);
