/* The ways out that run no destructors. Without these, they would look like a crash. */
#include <stdlib.h>
#include <unistd.h>

#include "preload/hooks/hooks.h"
#include "preload/process/process.h"

DEFINE_NEXT(_exit)

HOOK void _exit(int status)
{
    process_finish();
    next__exit()(status);
    __builtin_unreachable();
}

HOOK void _Exit(int status)
{
    _exit(status);
}

/* Handlers run last to first, so this follows the program's own. */
EARLY_CONSTRUCTOR static void watch_for_quick_exit(void)
{
    at_quick_exit(process_finish);
}
