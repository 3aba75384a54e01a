/* The counting engine, as the rest of the runtime sees it. docs/counting-engine.md explains it.
 * Each CPU that has an engine implements this in a folder of its own, with the help of the files
 * beside this one. The folder `none` serves the others. */
#pragma once

#include <signal.h>

#include "preload/base/arch/frame.h"
#include "preload/engine/counting.h"

/* Work for the runtime, which the gate runs natively. */
typedef void gate_task(void *data, size_t number);

/* What the engine sees in the program's system calls, and tells the layers above it. The engine
 * does not hold the thread's lock during these. */
struct engine_listener {
    /* Gate tasks for a new thread and a new process of a program that is counted whole. */
    gate_task *thread_started, *process_forked;
    /* The places of the thread's samples are about to mean other sites. */
    void (*before_sites_change)(void);
    /* The thread may block. Returns 0, or -EBUSY if it had no time for this, nor will for a while.
     */
    int (*before_system_call)(void);
    /* No code of ours may run after the call: an exit, an exec, or a signal to itself. */
    void (*before_possible_end)(long number, const long arguments[6]);
    /* The engine has just kept LONG_STALL_NS or more out of the thread's time. Returns for how
     * much of that the thread was off the CPU. */
    uint64_t (*after_long_stall)(uint64_t duration_ns);
    /* A thread that is counted whole has gone native, and needs dbi_rejoin soon. */
    void (*thread_went_native)(void);
    void (*sandbox_entered)(bool is_strict);
};

struct engine_request {
    const struct engine_listener *listener; /* must last */
    bool simulates_caches, has_windows;
    const char *shared_folder; /* for files of the run's processes; may be empty */
};

extern const bool dbi_is_supported;

/* Once per process. Returns 0; -EPERM if it must keep out of this process, with what it cannot
 * follow in `obstacle`; or another -errno, with a static "cause; remedy" there. */
int dbi_start(const struct engine_request *request, struct event_set *events,
              const char **obstacle);

/* Has sites split into loops in a process that is only sampled, if this CPU's code can be read. */
void dbi_install_code_reader(void);

extern const struct thread_counting dbi_counting;

/* For the gate. Signals wait between the two. The second returns the code that goes on at `caller`
 * in the cache, or NULL if the thread is to return there natively. */
void dbi_enter_runtime(void);
void *dbi_leave_runtime(void *caller);

/* For the timer's signal: whether it interrupted the engine's own code or a window; and, if not, a
 * call that takes a thread that is counted whole back into the cache after it went native. It also
 * takes a thread in or out whose counting was turned on or off in the signal. */
bool dbi_is_busy(void);
void dbi_rejoin(ucontext_t *context);
/* Whether that could take the thread in from here, or has no need to. */
bool dbi_can_rejoin(const ucontext_t *context);

/* For the same signal, while the engine is not busy. `pc` is where it came. */
void dbi_note_timer(uintptr_t pc);

/* Likewise: turns the registers into the program's own. Returns false in a window, whose speed is
 * not the program's. */
bool dbi_find_programs_frame(struct frame_registers *registers);

/* Whether threads have windows, which only their timers can start. */
bool dbi_has_windows(void);
/* For the timer's signal, with the thread's lock held and its samples taken. */
void dbi_consider_window(ucontext_t *context);
/* In the gate or the dispatcher, without the thread's lock: publishes what its window has seen. */
void dbi_close_window(void);

/* The rest is for hooks. It takes no locks and keeps errno, so it needs no gate. */

/* The handler to give the kernel in place of the program's, and back. Others pass through. */
sighandler_t dbi_wrap_handler(sighandler_t handler);
sighandler_t dbi_unwrap_handler(sighandler_t handler);

bool dbi_sees_system_calls(void); /* of the calling thread */
/* Whether the engine will itself follow a thread that this one starts. */
bool dbi_follows_new_threads(void);
void dbi_code_may_have_changed(uintptr_t start, size_t size);
void dbi_native_syscall_done(long number, const long arguments[6]);

/* Ends counting in this process for good. `what`, a static string, is what it cannot follow. */
void dbi_disable(const char *what);

void dbi_forget_parent(void);
