/* The counting engine, as the rest of the runtime sees it. docs/counting-engine.md explains it.
 * On other machines than x86-64 there is no engine, and these do nothing. */
#pragma once

#include <signal.h>

#include "common/ledger/ledger.h"
#include "preload/sources/source.h"

struct lane;

#ifdef __x86_64__
#define DBI_SUPPORTED 1

/* The functions of a source. */
enum source_readiness dbi_start(const struct source_request *request, struct event_set *events,
                                const char **obstacle);
void *dbi_thread_open(void);
void dbi_thread_close(void *counters);
void dbi_read(void *counters, uint64_t now_ns, struct reading *reading);
void dbi_peek(void *counters, uint64_t now_ns, struct reading *reading);
void dbi_set_in_region(void *counters, bool in_region);
enum handover dbi_handover_since(void *counters, uint64_t *mark);

/* For a thread that is followed whole; lane.h has more. Lanes that do not count need this to have
 * returned true. */
bool dbi_can_sample(void);
/* Through the gate. If it `counts`, the thread runs translated from there. NULL on failure. */
struct lane *dbi_lane_open(const struct ledger_thread *entry, bool counts);
/* From any thread: brings its code rows up to date, and gives their sum over all its threads. */
void dbi_lane_read(struct lane *lane, uint64_t now_ns, struct reading *reading);
void dbi_lane_stop_sampling(struct lane *lane);
/* These three are for its own thread. The first comes before the last read. While it is paused, the
 * thread runs natively, and that time is not taken for uncounted. */
void dbi_lane_settle(struct lane *lane);
void dbi_lane_close(struct lane *lane);
void dbi_lane_pause(struct lane *lane, bool paused);
/* Whether the engine will itself follow a thread that this one starts. Needs no gate. */
bool dbi_follows_new_threads(void);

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

bool dbi_sees_system_calls(void); /* of the calling thread */
void dbi_code_may_have_changed(uintptr_t start, size_t size);
void dbi_native_syscall_done(long number, const long arguments[6]);

/* Ends counting in this process for good. `what`, a static string, is what it cannot follow. */
void dbi_retire(const char *what);

void dbi_forget_parent(void);

#else
#define DBI_SUPPORTED 0

#define dbi_can_sample() false
#define dbi_lane_open(entry, counts) ((void)(entry), (struct lane *)NULL)
#define dbi_lane_read(lane, now_ns, reading) ((void)0)
#define dbi_lane_stop_sampling(lane) ((void)0)
#define dbi_lane_settle(lane) ((void)0)
#define dbi_lane_close(lane) ((void)0)
#define dbi_lane_pause(lane, paused) ((void)(paused))
#define dbi_follows_new_threads() false
#define dbi_enter_runtime() ((void)0)
#define dbi_leave_runtime(caller) ((void)(caller), NULL)
#define dbi_wrap_handler(handler) (handler)
#define dbi_unwrap_handler(handler) (handler)
#define dbi_adopt_handlers() ((void)0)
#define dbi_sees_system_calls() false
#define dbi_code_may_have_changed(start, size) ((void)0)
#define dbi_native_syscall_done(number, arguments) ((void)0)
#define dbi_retire(what) ((void)(what))
#define dbi_forget_parent() ((void)0)
#endif
