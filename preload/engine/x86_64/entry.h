/* What the assembly files define, and the C functions that they call. */
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "preload/engine/x86_64/engine.h"

/* Called by the dispatcher's stub, on the engine's stack. Keeps the flags, the vector registers and
 * R8 and R9, which the stub has not saved, around a call to `dispatch`. */
void dbi_switch(void);
void dispatch(struct engine *engine);

/* The register state that our own code may change; set before the first dispatch. */
extern uint64_t dbi_xsave_mask;

/* Makes the rt_sigreturn system call for the frame at `stack_pointer`. */
__attribute__((noreturn)) void dbi_return_from_signal(uintptr_t stack_pointer);

/* Thunk n stands in for dbi_handlers[n]. Up to dbi_signal_guarded, it has not yet set the state. */
extern const char dbi_handler_thunks[], dbi_signal_guarded[];
extern sighandler_t _Atomic dbi_handlers[HANDLER_THUNK_COUNT];

/* What the thunks call. It returns the code to go on in, with the handler's arguments; or NULL to
 * return from the signal. */
typedef const void *signal_entry(int number, siginfo_t *info, ucontext_t *context,
                                 sighandler_t handler, uint8_t previous_state);
extern signal_entry *dbi_signal_entry;

/* Stub n makes a system call that creates a thread or process. The child goes on natively at
 * dbi_clone_returns[n]; the parent goes on there through its engine's after_clone. The child may
 * start after its parent has flushed the cache or exited, so the stubs lie outside it. */
extern const char dbi_clone_stubs[];
extern _Atomic uintptr_t dbi_clone_returns[CLONE_STUB_COUNT];

/* The child of a stub from FIRST_FOLLOWING_STUB on calls this first, and goes on in what it
 * returns. */
const void *child_started(void *pc);
