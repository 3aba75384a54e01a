/* The ways out that run no destructors. Without these, they would look like a crash. */
#include <stdlib.h>
#include <unistd.h>

#include "preload/gate.h"
#include "preload/hooks/hooks.h"
#include "preload/runtime.h"

DEFINE_NEXT(_exit)

HOOK void _exit(int status)
{
    if (runtime_belongs_to_this_process())
        gate_call(runtime_finish, NULL, 0);
    next__exit()(status);
    __builtin_unreachable();
}

HOOK void _Exit(int status)
{
    _exit(status);
}
