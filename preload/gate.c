#include "preload/gate.h"

bool gate_never_translates;
THREAD_LOCAL volatile uintptr_t gate_active_frame;

void *gate_run(gate_task *task, const char *text, size_t length, void *caller)
{
    return gate_run_inline(task, text, length, true, caller);
}

#if !DBI_SUPPORTED
int gate_call(gate_task *task, const char *text, size_t length)
{
    gate_run(task, text, length, NULL);
    return 0;
}
#endif
