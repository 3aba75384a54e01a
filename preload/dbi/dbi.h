/* The counting engine, as the rest of the runtime sees it. docs/counting-engine.md explains it.
 * On other machines than x86-64 there is no engine, and these do nothing. */
#pragma once

#include <signal.h>

#include "preload/sources/source.h"

#ifdef __x86_64__
#define DBI_SUPPORTED 1

/* The functions of a source. */
enum source_readiness dbi_start(struct event_set *events, const char **obstacle);
void *dbi_thread_open(void);
void dbi_thread_close(void *counters);
void dbi_read(void *counters, uint64_t now_ns, struct reading *reading);
void dbi_peek(void *counters, uint64_t now_ns, struct reading *reading);
void dbi_set_in_region(void *counters, bool in_region);
enum handover dbi_handover_since(void *counters, uint64_t *mark);

/* For the gate. Signals wait between the two. The second returns the code that goes on at `caller`
 * in the cache, or NULL if the thread is to return there natively. */
void dbi_enter_runtime(void);
void *dbi_leave_runtime(void *caller);

/* The rest is for hooks. It takes no locks and keeps errno, so it needs no gate. */

/* The handler to give the kernel in place of the program's, and back. Others pass through. */
sighandler_t dbi_wrap_handler(sighandler_t handler);
sighandler_t dbi_unwrap_handler(sighandler_t handler);
/* Wraps every handler that the kernel has and that is not wrapped yet. */
void dbi_adopt_handlers(void);

void dbi_code_may_have_changed(uintptr_t start, size_t size);
void dbi_native_syscall_done(long number, const long arguments[6]);

/* Ends counting in this process for good. `what`, a static string, is what it cannot follow. */
void dbi_retire(const char *what);

void dbi_forget_parent(void);

#else
#define DBI_SUPPORTED 0

#define dbi_enter_runtime() ((void)0)
#define dbi_leave_runtime(caller) ((void)(caller), NULL)
#define dbi_wrap_handler(handler) (handler)
#define dbi_unwrap_handler(handler) (handler)
#define dbi_adopt_handlers() ((void)0)
#define dbi_code_may_have_changed(start, size) ((void)0)
#define dbi_native_syscall_done(number, arguments) ((void)0)
#define dbi_retire(what) ((void)(what))
#define dbi_forget_parent() ((void)0)
#endif
