/* The ways into the code cache and out of it from the timer's signal. */
#include "common/base/clock.h"
#include "preload/code/modules.h"
#include "preload/engine/x86_64/engine.h"
#include "preload/engine/x86_64/handlers.h"
#include "preload/engine/x86_64/signals.h"

/* The runtime never calls the program's own code, so a thread that is there is in no hook. */
static bool is_in_programs_code(const struct engine *engine, const greg_t *registers)
{
    struct module module;

    return !(registers[REG_EFL] & TRAP_FLAG) &&
           !cache_contains(&engine->cache, (uintptr_t)registers[REG_RIP]) &&
           modules_find((uintptr_t)registers[REG_RIP], &module) == 0 &&
           (module.kind == MODULE_PROGRAM ||
            (module.kind == MODULE_GENERATED && engine->state == STATE_OUTSIDE));
}

bool dbi_can_rejoin(const ucontext_t *context)
{
    return !dbi_engine || engine_disabled_reason() ||
           is_in_programs_code(dbi_engine, context->uc_mcontext.gregs);
}

static void leave_cache(struct engine *engine, greg_t *registers)
{
    if (!cache_contains(&engine->cache, (uintptr_t)registers[REG_RIP]) || engine->windows.is_open)
        return;
    signals_recover_from_cache(engine, registers);
    engine->translating = false;
    engine->state = STATE_OUTSIDE;
}

void dbi_rejoin(ucontext_t *context)
{
    struct engine *engine = dbi_engine;
    greg_t *registers = context->uc_mcontext.gregs;

    if (!engine || engine->translating == engine->is_counting || engine_disabled_reason())
        return;
    if (engine->translating) {
        leave_cache(engine, registers);
        return;
    }
    bool went_native = engine->is_whole && engine->native_since_ns &&
                       engine->state == STATE_INSIDE &&
                       monotonic_ns() >= engine->changes.native_until_ns;
    if ((went_native || engine->state == STATE_OUTSIDE) && is_in_programs_code(engine, registers)) {
        handlers_wrap_all();
        engine_end_native_stretch(engine, monotonic_ns());
        engine->translating = true;
        engine->state = STATE_INSIDE;
        registers[REG_RIP] = (greg_t)engine_resume_at(engine, (uintptr_t)registers[REG_RIP], true);
    }
}
