/* Opens a thread's windows from its timer's signal, and excuses the waiting that they cause. */
#include "common/base/clock.h"
#include "preload/engine/x86_64/access_log.h"
#include "preload/engine/x86_64/signals.h"
#include "preload/engine/x86_64/windows.h"
#include "preload/observer/schedule.h"

/* Bits of MXCSR. The first stays set once any operand was subnormal. */
enum { SAW_SUBNORMAL = 1 << 1, SUBNORMALS_ARE_ZERO = 1 << 6 };

/* Collecting the counters for the observer takes at most one part in this many of the time. */
enum { UPDATE_PARTS = 500 };

/* A thread that a window has held up keeps others waiting for at most this long after it. */
#define AFTERMATH_NS (30 * NS_PER_MS)

static bool has_windows;

void windows_start(void)
{
    has_windows = observers_start() == 0;
}

bool dbi_has_windows(void)
{
    return has_windows;
}

void windows_begin_thread(struct engine *engine)
{
    engine->windows.accounted_delay_ns = schedule_delay_ns();
}

void dbi_close_window(void)
{
    if (dbi_engine && !dbi_engine->windows.frozen_since_ns)
        windows_close(dbi_engine);
}

static void format_instruction(const struct described_instruction *instruction, bool only_name,
                               char text[CULPRIT_TEXT_SIZE])
{
    decode_to_text(instruction->bytes, instruction->length, only_name, text, CULPRIT_TEXT_SIZE);
}

/* Returns whether the thread has one. A thread that is never sampled twice at a site needs none. */
static bool make_observer(struct engine *engine, site_id site)
{
    struct windows *windows = &engine->windows;
    const struct ledger_row *row = rows_at_site(engine->counters.rows, site);

    if (windows->observer || windows->lacks_memory || !row || row->calls < 2)
        return windows->observer != NULL;
    windows->log = log_reserve((LOG_WORDS + LOG_OVERRUN_WORDS) * sizeof(uint64_t),
                               LOG_WORDS * sizeof(uint64_t));
    if (windows->log)
        windows->observer = observer_new(engine->counters.rows, format_instruction);
    windows->lacks_memory = !windows->observer;
    return windows->observer != NULL;
}

static void update_observer(struct engine *engine, uint64_t now_ns)
{
    counters_collect(&engine->counters);
    observer_update(engine->windows.observer, now_ns);
    engine->windows.next_update_ns = now_ns + UPDATE_PARTS * (monotonic_ns() - now_ns);
}

/* Copying operands costs much, so it starts only once the CPU has seen a subnormal one. */
static void look_for_subnormals(struct engine *engine, const ucontext_t *context)
{
    uint32_t control = context->uc_mcontext.fpregs->mxcsr;
    bool is_needed = (control & SAW_SUBNORMAL) && !(control & SUBNORMALS_ARE_ZERO);
    bool was_turned_off = engine->windows.copies_operands && (control & SUBNORMALS_ARE_ZERO);

    if (!was_turned_off && (engine->windows.copies_operands || !is_needed))
        return;
    engine->windows.copies_operands = is_needed;
    cache_forget_windows(&engine->cache);
}

static void open_window(struct engine *engine, ucontext_t *context, uint64_t now_ns)
{
    struct windows *windows = &engine->windows;
    greg_t *registers = context->uc_mcontext.gregs;
    bool counts = mode_counts(signals_recover_from_cache(engine, registers));

    rows_lock(engine->counters.rows);
    update_observer(engine, now_ns);
    look_for_subnormals(engine, context);
    observer_open_window(windows->observer, now_ns);
    windows_make_log_look_full(windows);
    windows->is_open = true;
    windows->stalled_before_ns = engine->stalled_ns;
    windows->stalled_off_cpu_before_ns = engine->stalled_off_cpu_ns;
    registers[REG_RIP] = (greg_t)engine_resume_at(engine, (uintptr_t)registers[REG_RIP], counts);
    engine->stalled_ns += monotonic_ns() - now_ns;
}

void dbi_consider_window(ucontext_t *context)
{
    struct engine *engine = dbi_engine;
    const greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t pc = (uintptr_t)registers[REG_RIP];
    uint64_t now_ns = monotonic_ns();

    if (!engine)
        return;
    struct windows *windows = &engine->windows;
    if (windows->is_open && !observer_may_stay(windows->observer, now_ns, windows_loss(engine)))
        windows_finish(engine);
    if (!windows->is_open && now_ns > schedule_last_active_ns() + AFTERMATH_NS)
        windows->accounted_delay_ns = schedule_delay_ns();
    if (windows->is_open || !engine->translating || engine_disabled_reason() ||
        !cache_contains(&engine->cache, pc) || (registers[REG_EFL] & TRAP_FLAG))
        return;
    site_id site =
        cache_state_map_at(&engine->cache, (uint32_t)(pc - (uintptr_t)engine_code(engine, 0)))
            ->code_site;
    if (!make_observer(engine, site))
        return;
    if (now_ns >= windows->next_update_ns)
        update_observer(engine, now_ns);
    if (observer_wants_window(windows->observer, site, now_ns))
        open_window(engine, context, now_ns);
}

bool windows_excuse_wait(void *counters, uint64_t at_ns, uint64_t duration_ns)
{
    struct engine *engine = counters;

    if (!engine || !has_windows || at_ns > schedule_last_active_ns() + AFTERMATH_NS ||
        engine->windows.accounted_delay_ns + windows_loss(engine).all_ns + duration_ns / 2 >
            schedule_delay_ns())
        return false;
    engine->windows.accounted_delay_ns += duration_ns;
    return true;
}
