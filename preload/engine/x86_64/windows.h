/* A thread's windows: short stretches in which it runs code that logs for its observer.
 *
 * That code is several times slower, so the thread's clock is frozen meanwhile. Whenever the log is
 * taken, the clock moves on by what the logged work takes outside windows. It runs as usual in a
 * system call and in uncounted code. The log then looks full, so that the next fragment that logs
 * comes to the dispatcher, which freezes the clock again.
 *
 * All of this is for the engine's own thread. */
#pragma once

#include <ucontext.h>

#include "preload/engine/x86_64/engine.h"

/* Once per process, if there are to be windows. */
void windows_start(void);

/* For a new thread on the engine. */
void windows_begin_thread(struct engine *engine);

/* With the clock frozen. Returns the time now, up to which it has seen to the clock. */
uint64_t windows_before_dispatch(struct engine *engine, const struct state_map *request,
                                 uint64_t now_ns);
void windows_freeze(struct engine *engine, uint64_t now_ns);

/* The first with the clock frozen, and the second with a window open. */
void windows_before_gate(struct engine *engine);
void windows_after_gate(struct engine *engine);

/* How much longer than natively the thread has taken in its window so far. */
struct window_loss windows_loss(const struct engine *engine);

void windows_make_log_look_full(struct windows *windows);

/* Ends an open window, with the lock of the rows and the clock running. */
void windows_finish(struct engine *engine);

/* These two do nothing without a window, or without an observer. */
void windows_close(struct engine *engine);
void windows_forget_code(struct engine *engine);

/* As thread_counting's excuses_wait. */
bool windows_excuse_wait(void *counters, uint64_t at_ns, uint64_t duration_ns);
