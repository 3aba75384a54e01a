#include "preload/threads/timer.h"

#include "common/base/clock.h"
#include "preload/base/timer_signal.h"
#include "preload/engine/gate.h"
#include "preload/threads/checkpoint.h"

static void make_own_checkpoint(void)
{
    checkpoint_make(current_thread, BY_ITSELF);
}

/* A timer's period is CPU time, and so takes at least as long on the clock. */
static bool checkpoint_is_due(const struct thread *thread)
{
    return monotonic_ns() - thread->times.checkpoint_end_ns >= LEDGER_CHECKPOINT_PERIOD_NS / 2;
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
    if (checkpoint_is_due(thread) && !thread->rows.lock_holder && rows_try_lock(&thread->rows)) {
        arch_call_on_stack(make_own_checkpoint, thread->checkpoint_stack + CHECKPOINT_STACK_SIZE);
        rows_unlock(&thread->rows);
    }
    dbi_rejoin(context);
}

int timer_claim_signal(void)
{
    return timer_signal_claim(on_timer);
}
