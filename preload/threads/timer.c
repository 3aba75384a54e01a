#include "preload/threads/timer.h"

#include "common/base/clock.h"
#include "preload/base/timer_signal.h"
#include "preload/engine/gate.h"
#include "preload/threads/checkpoint.h"
#include "preload/threads/slice.h"
#include "preload/threads/threads.h"

#define COSTLY_CHECKPOINT_NS (NS_PER_MS / 2)

static THREAD_LOCAL ucontext_t *interrupted;

/* A timer's period is CPU time, and so takes at least as long on the clock. A checkpoint of a large
 * program takes milliseconds, so that uses all of the period. */
static bool checkpoint_is_due(const struct thread *thread)
{
    const struct thread_times *times = &thread->times;
    bool is_costly = times->checkpoint_end_ns - times->checkpoint_start_ns > COSTLY_CHECKPOINT_NS;

    return monotonic_ns() - times->checkpoint_end_ns >=
           LEDGER_CHECKPOINT_PERIOD_NS / (is_costly && thread->sampler.is_quick ? 1 : 2);
}

static void sample_stack(struct thread *thread)
{
    struct frame_registers registers = arch_interrupted_frame(interrupted);
    bool is_charged = thread->rows.path || thread->rows.charges_empty_path;
    bool is_sample =
        is_charged && thread->times.waiting == NOT_WAITING && dbi_find_programs_frame(&registers);

    stacks_note_signal(&thread->stacks, is_sample ? &registers : NULL);
}

static void look_after_thread(void)
{
    if (current_thread->sampler.is_quick)
        sample_stack(current_thread);
    threads_stop_obsolete_counting();
    if (slice_is_due(current_thread))
        slice_note_timer(current_thread, interrupted);
    else if (checkpoint_is_due(current_thread))
        checkpoint_make(current_thread, BY_ITSELF);
    else
        checkpoint_take_samples(current_thread);
    if (dbi_has_windows())
        dbi_consider_window(interrupted);
}

/* Timers are not inherited, so this never runs in a child that has its parent's current_thread. */
static void on_timer(ucontext_t *context)
{
    struct thread *thread = current_thread;

    if (!thread)
        return;
    sampler_note_signal(&thread->sampler, arch_interrupted_pc(context));
    if (gate_active_frame || dbi_is_busy())
        return;
    dbi_note_timer(arch_interrupted_pc(context));
    if ((checkpoint_is_due(thread) || thread->sampler.is_quick || dbi_has_windows() ||
         slice_is_due(thread)) &&
        !thread->rows.lock_holder && rows_try_lock(&thread->rows)) {
        interrupted = context;
        arch_call_on_stack(look_after_thread, thread->checkpoint_stack + CHECKPOINT_STACK_SIZE);
        rows_unlock(&thread->rows);
    }
    dbi_rejoin(context);
}

int timer_claim_signal(void)
{
    return timer_signal_claim(on_timer);
}
