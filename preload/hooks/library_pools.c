/* The calls with which OpenBLAS and oneTBB give work to their pools, and wait for it. */
#include "preload/hooks/forward.h"
#include "preload/hooks/hooks.h"
#include "preload/regions/pools.h"

enum { GIVES = 1, WAITS = 2 };

#define OPENBLAS_FUNCTIONS(each) each(exec_blas_async, GIVES) each(exec_blas_async_wait, WAITS)

/* execute_and_wait, wait, spawn, submit and enqueue of tbb::detail::r1. */
/* clang-format off */
#define TBB_FUNCTIONS(each) \
    each(_ZN3tbb6detail2r116execute_and_waitERNS0_2d14taskERNS2_18task_group_contextERNS2_12wait_contextES6_, GIVES | WAITS) \
    each(_ZN3tbb6detail2r14waitERNS0_2d112wait_contextERNS2_18task_group_contextE, WAITS) \
    each(_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextE, GIVES) \
    each(_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextEt, GIVES) \
    each(_ZN3tbb6detail2r16submitERNS0_2d14taskERNS2_18task_group_contextEPNS1_5arenaEm, GIVES) \
    each(_ZN3tbb6detail2r17enqueueERNS0_2d14taskEPNS2_15task_arena_baseE, GIVES) \
    each(_ZN3tbb6detail2r17enqueueERNS0_2d14taskERNS2_18task_group_contextEPNS2_15task_arena_baseE, GIVES)
/* clang-format on */

#define AS_INDEX(name, what) INDEX_OF_##name,
#define AS_NAME(name, what) #name,

enum { OPENBLAS_FUNCTIONS(AS_INDEX) };
enum { TBB_FUNCTIONS(AS_INDEX) };

static struct forwards forwards[LIBRARY_POOL_COUNT] = {
    [POOL_OF_OPENBLAS] = { .names = (const char *const[]){ OPENBLAS_FUNCTIONS(AS_NAME) NULL },
                           .prefixes = (const char *const[]){ "exec_blas", "blas_thread", NULL } },
    [POOL_OF_TBB] = { .names = (const char *const[]){ TBB_FUNCTIONS(AS_NAME) NULL },
                      .prefixes = (const char *const[]){ "_ZN3tbb6detail2r1", NULL } },
};

EARLY_CONSTRUCTOR static void find_libraries(void)
{
    forwards_prepare(&forwards[POOL_OF_OPENBLAS]);
    forwards_prepare(&forwards[POOL_OF_TBB]);
}

#define DEFINE_HOOK(library, name, what)                                                           \
    WORD_HOOK name(word w0, word w1, word w2, word w3)                                             \
    {                                                                                              \
        word (*next)(word, word, word, word) =                                                     \
            forwards_find(&forwards[library], INDEX_OF_##name, __builtin_return_address(0));       \
        if ((what)&GIVES)                                                                          \
            pools_give_to_library(library);                                                        \
        word result = next(w0, w1, w2, w3);                                                        \
        if ((what)&WAITS)                                                                          \
            pools_library_is_done(library);                                                        \
        return result;                                                                             \
    }
#define DEFINE_OPENBLAS_HOOK(name, what) DEFINE_HOOK(POOL_OF_OPENBLAS, name, what)
#define DEFINE_TBB_HOOK(name, what) DEFINE_HOOK(POOL_OF_TBB, name, what)

OPENBLAS_FUNCTIONS(DEFINE_OPENBLAS_HOOK)
TBB_FUNCTIONS(DEFINE_TBB_HOOK)
