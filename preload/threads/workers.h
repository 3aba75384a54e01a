/* The threads that the program has started, whether or not they are measured: what each works for,
 * and whether its CPU time needs any further explanation. */
#pragma once

#include "preload/threads/thread.h"

/* What a new thread is to run. */
struct thread_start {
    void *(*posix)(void *);
    int (*c11)(void *);
    void *argument;
};

enum worker_kind {
    WORKER_OF_PROGRAM,
    WORKER_OF_RUNTIME, /* OpenMP's, which gets its work in teams, or MPI's */
    WORKER_OF_LIBRARY, /* of a pool whose calls are hooked */
};

struct worker_thread {
    _Atomic bool is_taken;
    uint32_t index;
    /* Its creator sets these. */
    struct thread_start start;
    struct thread *reserved; /* for threads_add_whole */
    struct handoff birth;
    const void *_Atomic creator; /* its rows_lock_token, until the thread has shown what it does */

    /* workers_lock guards the rest. */
    _Atomic pid_t id; /* 0 until it runs */
    enum worker_kind kind;
    struct thread *thread; /* while that stands by */
    const void *pool;      /* the key of the pool that gives it work, or NULL */
    bool is_asleep;        /* until that pool has more */
    bool is_explained;
    uint64_t changed_cpu_ns; /* its CPU time when is_explained last changed */
};

/* NULL on the main thread, and on one whose start was not seen. */
extern THREAD_LOCAL struct worker_thread *current_worker;

/* Only taken in the gate, and before any thread's lock. Signals wait meanwhile. */
void workers_lock(void);
void workers_unlock(void);

/* For a thread that the caller is about to start, zeroed; or NULL when out of memory. These two
 * need no gate. */
struct worker_thread *workers_reserve(void);
void workers_release(struct worker_thread *reserved);

/* On the new thread, in the gate: makes current_worker, until the thread ends. Returns 0 or -errno.
 */
int workers_begin(struct worker_thread *reserved);

/* Goes through those that are taken, from an `earlier` of NULL until it returns NULL. */
struct worker_thread *workers_next(struct worker_thread *earlier);

/* Of those that are taken. It needs no gate. */
uint32_t workers_count(void);

/* With the lock: says whether it is known what the worker does from now on. */
void worker_set_explained(struct worker_thread *worker, bool is_explained);

/* As worker_set_explained(worker, true), but up to `most_ns` of its past CPU time is explained too.
 */
void worker_explain_recent(struct worker_thread *worker, uint64_t most_ns);

/* The CPU time that all but the calling thread have used while they were explained, as the main
 * thread always is: it works for no other. It takes the
 * lock only if that is free, since the caller may hold its own. */
uint64_t workers_explained_cpu_ns(void);

/* Rises in a forked child, where all rows are new. */
uint32_t workers_generation(void);

void workers_forget_parent(void);
