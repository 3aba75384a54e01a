#include "preload/engine/x86_64/windows.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/engine/x86_64/access_log.h"
#include "preload/ledger/writer.h"

/* A region that has been measured for less is measured further, not observed. */
#define YOUNG_REGION_NS (2 * NS_PER_MS)

struct window_loss windows_loss(const struct engine *engine)
{
    const struct windows *windows = &engine->windows;

    if (!windows->is_open)
        return (struct window_loss){ 0 };
    uint64_t lost_ns = engine->stalled_ns - MIN(windows->stalled_before_ns, engine->stalled_ns);
    uint64_t off_cpu_ns = engine->stalled_off_cpu_ns - windows->stalled_off_cpu_before_ns;
    return (struct window_loss){ lost_ns, MIN(off_cpu_ns, lost_ns) };
}

void windows_make_log_look_full(struct windows *windows)
{
    windows->cursor = windows->batch_start = windows->log + LOG_WORDS;
}

void windows_freeze(struct engine *engine, uint64_t now_ns)
{
    struct windows *windows = &engine->windows;

    windows->batch_start =
        windows->log + (windows->next_batch_words ? LOG_WORDS - windows->next_batch_words : 0);
    windows->cursor = windows->batch_start;
    windows->frozen_since_ns = now_ns;
}

static bool is_subnormal(const uint8_t *lane, unsigned size)
{
    uint64_t bits = 0;

    memcpy(&bits, lane, size);
    if (size == sizeof(float))
        return (bits & 0x7f800000) == 0 && (bits & 0x7fffff) != 0;
    return (bits >> 52 & 0x7ff) == 0 && bits << 12 != 0;
}

static bool has_subnormal(const struct described_instruction *instruction,
                          const struct operand_copy *copy, uint64_t mask)
{
    for (size_t operand = 0; operand < instruction->shown_operands; operand++) {
        for (size_t lane = 0; lane < instruction->lanes; lane++) {
            if ((mask >> lane & 1) &&
                is_subnormal(copy->values[operand] + lane * instruction->lane_bytes,
                             instruction->lane_bytes))
                return true;
        }
    }
    return false;
}

/* The path that filled the log is a fair sample of all, and its operands are still there. */
static void take_operands(struct windows *windows, uint64_t marker)
{
    const struct observed_code *code = observer_code(windows->observer);
    const struct code_path *path = &code->paths[marker_path(marker)];

    for (size_t step = 0; step < path->length; step++) {
        const struct described_instruction *instruction = code_step(code, path, step);
        const struct operand_copy *copy = &windows->operands[step];
        uint64_t mask = instruction->is_masked ? copy->mask : UINT64_MAX;

        observer_take_operands(windows->observer, instruction,
                               windows->copies_operands && has_subnormal(instruction, copy, mask),
                               mask);
    }
}

/* Takes the log, and lets the clock run. Returns the time now. */
static uint64_t thaw(struct engine *engine, uint64_t now_ns, bool is_at_full_log)
{
    struct windows *windows = &engine->windows;
    const struct batch batch = { windows->batch_start,
                                 (size_t)(windows->cursor - windows->batch_start),
                                 now_ns - windows->frozen_since_ns, windows->string };
    uint64_t last_word = batch.count ? windows->cursor[-1] : 0;

    rows_lock(engine->counters.rows);
    if (engine->log)
        access_log_simulate_window(engine, observer_code(windows->observer), batch.words,
                                   batch.count);
    uint64_t credit_ns = observer_take_batch(windows->observer, &batch, now_ns);
    if (is_at_full_log && word_id(last_word) == MARKER_ID)
        take_operands(windows, last_word);
    /* Where system calls or regions end every batch early, no operands would ever be seen. So the
     * next batch then fills the log at some random point. */
    if (batch.count)
        windows->next_batch_words =
            is_at_full_log ? 0 : 1 + (uint32_t)(now_ns % MIN(batch.count, LOG_WORDS));
    now_ns = monotonic_ns();
    uint64_t frozen_ns = now_ns - windows->frozen_since_ns;
    windows->frozen_since_ns = 0;
    windows->string.size = 0;
    windows_make_log_look_full(windows);
    engine->stalled_ns += frozen_ns - credit_ns;
    rows_unlock(engine->counters.rows);
    engine_discount_stall(engine, frozen_ns - MIN(credit_ns, frozen_ns));
    return now_ns;
}

void windows_finish(struct engine *engine)
{
    counters_collect(&engine->counters);
    observer_close_window(engine->windows.observer);
    engine->windows.accounted_delay_ns += windows_loss(engine).all_ns;
    engine->windows.is_open = false;
    engine->windows.string.size = 0;
}

void windows_close(struct engine *engine)
{
    if (!engine->windows.is_open)
        return;
    if (engine->windows.frozen_since_ns)
        thaw(engine, monotonic_ns(), false);
    rows_lock(engine->counters.rows);
    windows_finish(engine);
    rows_unlock(engine->counters.rows);
}

uint64_t windows_before_dispatch(struct engine *engine, const struct state_map *request,
                                 uint64_t now_ns)
{
    now_ns = thaw(engine, now_ns, request->request == REQUEST_SIMULATE);
    /* After a string instruction's request, the thread goes on in the same fragment. */
    if (request->request != REQUEST_SIMULATE_REPEAT &&
        !observer_wants_more(engine->windows.observer, now_ns, windows_loss(engine)))
        windows_close(engine);
    return now_ns;
}

void windows_before_gate(struct engine *engine)
{
    uint64_t now_ns = thaw(engine, monotonic_ns(), false);

    engine->windows.path_before_gate = engine->counters.rows->path;
    if (observer_wants_more(engine->windows.observer, now_ns, windows_loss(engine)))
        return;
    windows_close(engine);
    engine_stall(engine, monotonic_ns() - now_ns);
}

void windows_after_gate(struct engine *engine)
{
    const struct ledger_row *path = engine->counters.rows->path;
    uint64_t now_ns = monotonic_ns();
    bool has_begun = path && path != engine->windows.path_before_gate &&
                     path->parent_offset == ledger_offset_of(engine->windows.path_before_gate);

    if (has_begun && path->totals.time_ns < YOUNG_REGION_NS) {
        windows_close(engine);
        engine_stall(engine, monotonic_ns() - now_ns);
    } else {
        windows_freeze(engine, now_ns);
    }
}

void windows_forget_code(struct engine *engine)
{
    windows_close(engine);
    if (engine->windows.observer)
        code_forget(observer_code(engine->windows.observer));
}
