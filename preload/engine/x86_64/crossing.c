/* The engine's side of the gate. */
#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/engine/x86_64/engine.h"
#include "preload/engine/x86_64/handlers.h"
#include "preload/engine/x86_64/host.h"
#include "preload/engine/x86_64/windows.h"

/* Audits take one part in this many of a thread's time, after an allowance that covers every
 * region of a short program. */
enum { AUDIT_SPACING = 200 };
#define AUDIT_ALLOWANCE_NS (100 * NS_PER_MS)

void dbi_enter_runtime(void)
{
    struct engine *engine = dbi_engine;

    if (!engine)
        return;
    /* Translated code sets the state on its way to the gate. Only a handler that was never wrapped
     * can have jumped out of the cache unseen, at some time since the last reading. */
    bool escaped = engine->translating && engine->state != STATE_RUNTIME;
    engine->state = STATE_RUNTIME;
    if (engine->windows.frozen_since_ns)
        windows_before_gate(engine);
    if (escaped) {
        engine->native_since_ns = engine->last_read_ns;
        engine_go_native(engine, "a jump out of a signal handler that it did not see installed");
    }
}

/* Catches up with system calls that the program made outside regions and behind libc's back. */
static void audit_if_due(struct engine *engine)
{
    if (engine->last_read_ns + AUDIT_ALLOWANCE_NS < engine->next_audit_ns)
        return;
    uint64_t start_ns = monotonic_ns();
    if (host_has_new_seccomp_filter())
        engine_listener->sandbox_entered(false);
    else
        handlers_wrap_all();
    uint64_t spent_ns = monotonic_ns() - start_ns;
    engine_stall(engine, spent_ns);
    engine->next_audit_ns = MAX(engine->next_audit_ns, start_ns) + AUDIT_SPACING * spent_ns;
}

void *dbi_leave_runtime(void *caller)
{
    struct engine *engine = dbi_engine;

    if (!engine)
        return NULL;
    if (engine->is_counting && !engine->translating && !engine_disabled_reason())
        audit_if_due(engine);
    if (engine->is_counting && engine_disabled_reason()) {
        engine_go_native(engine, engine_disabled_reason());
    } else {
        engine->translating = engine->is_counting;
        if (engine->native_since_ns)
            engine_end_native_stretch(engine, monotonic_ns());
    }
    if (engine->translating) {
        if (engine->windows.is_open)
            windows_after_gate(engine);
        return (void *)engine_resume_at(engine, (uintptr_t)caller, true);
    }
    engine->state = STATE_OUTSIDE;
    engine_release_signals(engine);
    return NULL;
}
