#include "preload/engine/gate.h"

bool gate_never_translates;
THREAD_LOCAL volatile uintptr_t gate_active_frame;

void *gate_run(gate_task *task, void *data, size_t number, void *caller)
{
    return gate_run_inline(task, data, number, true, caller);
}
