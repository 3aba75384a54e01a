#include "preload/engine/x86_64/engine.h"

#include <string.h>

#include "common/base/clock.h"
#include "preload/code/modules.h"
#include "preload/engine/x86_64/windows.h"
#include "preload/ledger/writer.h"

THREAD_LOCAL struct engine *dbi_engine;
const char *_Atomic disabled_reason;

static struct engine *_Atomic engines;

void engine_list(struct engine *engine)
{
    engine->next = engines;
    while (!atomic_compare_exchange_weak(&engines, &engine->next, engine))
        continue;
}

bool engines_exist(void)
{
    return engines != NULL;
}

void engine_go_native(struct engine *engine, const char *what)
{
    windows_close(engine);
    engine->translating = false;
    engine->continuation = (const void *)engine->target;
    if (!engine->native_since_ns)
        engine->native_since_ns = monotonic_ns();
    if (what)
        ledger_add_notice(NOTICE_RAN_NATIVELY, "", 0, what);
    if (engine->is_whole && !disabled_reason)
        engine_listener->thread_went_native();
}

void engine_release_signals(struct engine *engine)
{
    if (!engine->postponed_signals)
        return;
    kernel_sigset postponed = __atomic_exchange_n(&engine->postponed_signals, 0, __ATOMIC_RELAXED);
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &postponed, NULL, sizeof(postponed));
}

void engine_charge(struct engine *engine, charge_id price, uint64_t times)
{
    rows_lock(engine->counters.rows);
    counters_charge(&engine->counters, price, times);
    rows_unlock(engine->counters.rows);
}

void engine_end_native_stretch(struct engine *engine, uint64_t now_ns)
{
    uint64_t since_ns = engine->native_since_ns;

    engine->native_since_ns = 0;
    if (since_ns && since_ns < now_ns)
        engine->uncounted_ns += now_ns - since_ns;
}

/* Generated code can be mapped anew where no system call shows it. */
int engine_find_module(struct engine *engine, uintptr_t pc, struct module *module)
{
    struct module *recent = &engine->recent_module;

    if (pc < recent->start || pc >= recent->end || recent->kind == MODULE_GENERATED) {
        int result = modules_find(pc, recent);

        if (result)
            return result;
    }
    *module = *recent;
    return 0;
}

void engine_flush(struct engine *engine)
{
    windows_forget_code(engine);
    engine_listener->before_sites_change();
    engine->generation = modules_generation();
    memset(&engine->recent_module, 0, sizeof(engine->recent_module));
    memset(engine->recent_sites, 0, sizeof(engine->recent_sites));
    rows_lock(engine->counters.rows);
    counters_reset(&engine->counters);
    cache_flush(&engine->cache);
    rows_unlock(engine->counters.rows);
}

/* Sends every thread to its dispatcher at its next indirect branch or return. */
static void interrupt_engines(void)
{
    for (struct engine *engine = engines; engine; engine = engine->next)
        cache_forget_branches(&engine->cache);
}

void dbi_disable(const char *what)
{
    const char *none = NULL;

    if (atomic_compare_exchange_strong(&disabled_reason, &none, what))
        interrupt_engines();
}

void dbi_code_may_have_changed(uintptr_t start, size_t size)
{
    if (modules_note_change(start, size) && !disabled_reason)
        interrupt_engines();
}

bool dbi_is_busy(void)
{
    return dbi_engine &&
           (dbi_engine->state == STATE_RUNTIME || dbi_engine->windows.frozen_since_ns);
}

bool dbi_sees_system_calls(void)
{
    return dbi_engine && dbi_engine->translating;
}

bool dbi_follows_new_threads(void)
{
    return dbi_sees_system_calls() && dbi_engine->is_whole;
}

void engines_forget_parent(void)
{
    dbi_engine = NULL;
    engines = NULL;
    observers_forget_parent();
}
