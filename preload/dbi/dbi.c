/* The engine as a counter source, and its side of the gate. */
#include "preload/dbi/dbi.h"

#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/dbi/dispatch.h"
#include "preload/dbi/handlers.h"
#include "preload/dbi/host.h"
#include "preload/dbi/lane.h"
#include "preload/dbi/signals.h"
#include "preload/dbi/simulation/caches.h"
#include "preload/dbi/simulation/log.h"
#include "preload/ledger_writer.h"

/* Audits take one part in this many of a thread's time, after an allowance that covers every
 * region of a short program. */
enum { AUDIT_SPACING = 200 };
#define AUDIT_ALLOWANCE_NS (100 * NS_PER_MS)

static enum source_readiness start_once(const char **obstacle)
{
    struct module module;

    *obstacle = host_obstacle();
    if (*obstacle)
        return SOURCE_UNSAFE_HERE;
    if (!host_prepare())
        *obstacle = "the CPU lacks XSAVE; --backend clock gives times";
    else if (!decoder_load())
        *obstacle = ZYDIS_SONAME " cannot be loaded; install Zydis there, or add its folder to "
                                 "LD_LIBRARY_PATH";
    else if (!modules_find((uintptr_t)start_once, &module))
        *obstacle = "/proc/self/maps cannot be read; mount /proc";
    return *obstacle ? SOURCE_UNAVAILABLE : SOURCE_READY;
}

enum source_readiness dbi_start(const struct source_request *request, struct event_set *events,
                                const char **obstacle)
{
    static bool was_started; /* here, or in the process that forked this one */
    enum source_readiness readiness = was_started ? SOURCE_READY : start_once(obstacle);

    if (readiness != SOURCE_READY)
        return readiness;
    was_started = true;
    if (request->counters.metrics)
        simulation_start(request->shared_folder);
    if (!host_retirement()) {
        struct engine *first = engine_acquire();

        if (!first) {
            *obstacle = "executable memory for its code cache was refused; raise ulimit -v, or "
                        "use --backend clock for times";
            return SOURCE_UNAVAILABLE;
        }
        engine_release(first);
        handlers_start();
    }
    cost_describe_events(events);
    simulation_describe_events(events);
    return SOURCE_READY;
}

void *dbi_thread_open(void)
{
    struct engine *engine = host_retirement() ? NULL : engine_acquire();

    if (engine)
        engine->state = STATE_RUNTIME;
    return dbi_engine = engine;
}

void dbi_thread_close(void *counters)
{
    dbi_engine = NULL;
    if (counters) {
        signals_release(counters);
        engine_release(counters);
    }
}

void dbi_peek(void *counters, uint64_t now_ns, struct reading *reading)
{
    struct engine *engine = counters;

    if (!engine) {
        *reading = (struct reading){ .time_ns = now_ns, .uncounted_ns = now_ns };
        return;
    }
    counters_peek(&engine->counters, reading);
    engine_fill_times(engine, now_ns, reading);
}

void dbi_read(void *counters, uint64_t now_ns, struct reading *reading)
{
    struct engine *engine = counters;

    if (!engine) {
        dbi_peek(engine, now_ns, reading);
        return;
    }
    if (engine->log)
        access_log_simulate(engine);
    counters_harvest(&engine->counters);
    *reading = engine->counters.totals;
    engine_end_native_stretch(engine, now_ns);
    engine_fill_times(engine, now_ns, reading);
    engine->last_read_ns = now_ns;
}

void dbi_set_in_region(void *counters, bool in_region)
{
    struct engine *engine = counters;

    if (engine)
        engine->in_region = in_region;
    else if (in_region)
        ledger_add_notice(NOTICE_RAN_NATIVELY, "", 0,
                          host_retirement() ?: "a thread without memory for a code cache");
}

enum handover dbi_handover_since(void *counters, uint64_t *mark)
{
    struct engine *engine = counters;
    uint64_t before = *mark;

    if (!engine)
        return HANDOVER_UNKNOWN;
    engine->handovers += engine->handed_over;
    engine->handed_over = false;
    *mark = engine->handovers;
    if (engine->handovers != before)
        return HANDOVER_SEEN;
    return host_has_thread_pool() ? HANDOVER_NONE : HANDOVER_UNKNOWN;
}

void dbi_enter_runtime(void)
{
    struct engine *engine = dbi_engine;

    if (!engine)
        return;
    /* Translated code sets the state on its way to the gate. Only a handler that was never wrapped
     * can have jumped out of the cache unseen, at some time since the last reading. */
    bool escaped = engine->translating && engine->state != STATE_RUNTIME;
    engine->state = STATE_RUNTIME;
    if (escaped) {
        engine->native_since_ns = engine->last_read_ns;
        dispatch_let_go(engine, "a jump out of a signal handler that it did not see installed");
    }
}

static void audit_if_due(struct engine *engine)
{
    if (engine->last_read_ns + AUDIT_ALLOWANCE_NS < engine->next_audit_ns)
        return;
    uint64_t start_ns = monotonic_ns();
    host_audit();
    uint64_t spent_ns = monotonic_ns() - start_ns;
    engine->stalled_ns += spent_ns;
    engine->next_audit_ns = MAX(engine->next_audit_ns, start_ns) + AUDIT_SPACING * spent_ns;
}

void *dbi_leave_runtime(void *caller)
{
    struct engine *engine = dbi_engine;

    if (!engine)
        return NULL;
    if (engine->in_region && !engine->translating && !host_retirement())
        audit_if_due(engine);
    if (engine->in_region && host_retirement()) {
        dispatch_let_go(engine, host_retirement());
    } else {
        engine->translating = engine->in_region;
        if (engine->native_since_ns)
            engine_end_native_stretch(engine, monotonic_ns());
    }
    if (engine->translating)
        return (void *)engine_resume_at(engine, (uintptr_t)caller, MODE_COUNTED);
    engine->state = STATE_OUTSIDE;
    signals_release(engine);
    return NULL;
}

bool dbi_sees_system_calls(void)
{
    return dbi_engine && dbi_engine->translating;
}

bool dbi_follows_new_threads(void)
{
    return dbi_sees_system_calls() && dbi_engine->lane;
}

void dbi_code_may_have_changed(uintptr_t start, size_t size)
{
    if (!host_retirement() && modules_note_change(start, size))
        engines_interrupt();
}

void dbi_forget_parent(void)
{
    engines_forget_parent();
    lanes_forget_parent();
    modules_forget_parent();
}
