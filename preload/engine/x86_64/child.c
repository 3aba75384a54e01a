/* The first step of a thread or process that the engine follows from its clone. */
#include "preload/engine/gate.h"
#include "preload/engine/x86_64/entry.h"

/* A new thread has no engine yet, while a forked process has its parent's, wiped. */
const void *child_started(void *pc)
{
    gate_task *start =
        dbi_engine ? engine_listener->process_forked : engine_listener->thread_started;
    const void *translated = gate_run(start, NULL, 0, pc);

    return translated ? translated : pc;
}
