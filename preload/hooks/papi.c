/* The calls with which a program would destroy the runtime's event sets along with its own. */
#include "preload/hooks/hooks.h"
#include "preload/sources/papi_sets.h"

HOOK void PAPI_shutdown(void)
{
    void (*next)(void) = find_hidden(__builtin_return_address(0), __func__);

    if (next && !papi_is_in_use())
        next();
}

HOOK int PAPI_unregister_thread(void)
{
    int (*next)(void) = find_hidden(__builtin_return_address(0), __func__);

    return next && !papi_is_in_use() ? next() : 0;
}
