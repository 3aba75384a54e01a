/* What the hooks share. They are the library's only exported symbols; exports.map lists them. */
#pragma once

#include <stdint.h>

#include "common/base/library.h"

#define HOOK __attribute__((visibility("default")))

/* Region hooks lie together, so that the counting engine can leave calls to them uncounted. */
#define REGION_HOOK HOOK __attribute__((section("carm_region_hooks")))

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker names these. */
extern const char __start_carm_region_hooks[] __attribute__((visibility("hidden")));
extern const char __stop_carm_region_hooks[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

static inline bool is_region_hook(uintptr_t address)
{
    return address >= (uintptr_t)__start_carm_region_hooks &&
           address < (uintptr_t)__stop_carm_region_hooks;
}

/* The definition that a hook hides, in a library that Python may have loaded with RTLD_LOCAL. */
static inline void *find_hidden(const void *caller, const char *name)
{
    return library_symbol(RTLD_NEXT, name) ?: library_symbol_near(caller, name);
}

/* Defines next_<function>(), which returns the definition that the hook hides. It is looked up at
 * load, since dlsym is not safe in a signal handler, or earlier if another library asks. */
#define DEFINE_NEXT(function)                                                                      \
    static __typeof__(function) *next_##function(void)                                             \
    {                                                                                              \
        static __typeof__(function) *next;                                                         \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #function);                                                    \
        return next;                                                                               \
    }                                                                                              \
    __attribute__((constructor)) static void find_next_##function(void)                            \
    {                                                                                              \
        next_##function();                                                                         \
    }
