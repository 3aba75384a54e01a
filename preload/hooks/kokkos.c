/* The runtime as a Kokkos tool: each kernel and each pushed region is a region, named by its label.
 * A tool that the user has chosen takes precedence. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/array.h"
#include "preload/base/settings.h"
#include "preload/hooks/hooks.h"
#include "preload/regions/regions.h"
#include "preload/threads/threads.h"

REGION_HOOK void kokkosp_push_profile_region(const char *label)
{
    region_push(label);
}

REGION_HOOK void kokkosp_pop_profile_region(void)
{
    region_pop();
}

REGION_HOOK void kokkosp_begin_parallel_for(const char *label, UNUSED uint32_t device, uint64_t *id)
{
    *id = 0;
    region_push(label);
}

REGION_HOOK void kokkosp_end_parallel_for(UNUSED uint64_t id)
{
    region_pop();
}

HOOK __attribute__((alias("kokkosp_begin_parallel_for"))) __typeof__(kokkosp_begin_parallel_for)
    kokkosp_begin_parallel_reduce,
    kokkosp_begin_parallel_scan;
HOOK __attribute__((alias(
    "kokkosp_end_parallel_for"))) __typeof__(kokkosp_end_parallel_for) kokkosp_end_parallel_reduce,
    kokkosp_end_parallel_scan;

static char *(*next_getenv)(const char *name);
static const char *own_path;

/* Kokkos before 3.7 reads only KOKKOS_PROFILE_LIBRARY, and then prints a line among the program's
 * output. As a shared library it can be given its callbacks directly. */
static void set_callbacks(void)
{
#define SETTER(name) "_ZN6Kokkos5Tools12Experimental" name
    const struct {
        const char *setter;
        void *callback;
    } callbacks[] = {
        { SETTER("31set_begin_parallel_for_callbackEPFvPKcjPmE"), kokkosp_begin_parallel_for },
        { SETTER("34set_begin_parallel_reduce_callbackEPFvPKcjPmE"), kokkosp_begin_parallel_for },
        { SETTER("32set_begin_parallel_scan_callbackEPFvPKcjPmE"), kokkosp_begin_parallel_for },
        { SETTER("29set_end_parallel_for_callbackEPFvmE"), kokkosp_end_parallel_for },
        { SETTER("32set_end_parallel_reduce_callbackEPFvmE"), kokkosp_end_parallel_for },
        { SETTER("30set_end_parallel_scan_callbackEPFvmE"), kokkosp_end_parallel_for },
        { SETTER("24set_push_region_callbackEPFvPKcE"), kokkosp_push_profile_region },
        { SETTER("23set_pop_region_callbackEPFvvE"), kokkosp_pop_profile_region },
    };

    for (size_t i = 0; i < ARRAY_LENGTH(callbacks); i++) {
        void (*set)(void *) = library_symbol(RTLD_DEFAULT, callbacks[i].setter);

        if (!set)
            return;
        set(callbacks[i].callback);
    }
}

static bool user_has_tool(void)
{
    return variables_find(environ, "KOKKOS_TOOLS_LIBS") ||
           variables_find(environ, "KOKKOS_PROFILE_LIBRARY");
}

EARLY_CONSTRUCTOR static void offer_tool(void)
{
    Dl_info own;

    next_getenv = library_symbol(RTLD_NEXT, "getenv");
    settings_read();
    if (!settings.run_id || settings.counters.ignores_regions || user_has_tool())
        return;
    if (dladdr(&own_path, &own))
        own_path = own.dli_fname;
    set_callbacks();
}

/* A call to strcmp would be counted. */
static bool names_tools(const char *name)
{
    const char *wanted = "KOKKOS_TOOLS_LIBS";

    while (*wanted && *name == *wanted) {
        name++;
        wanted++;
    }
    return *name == *wanted;
}

/* A real variable would also reach programs that cannot load the runtime, where Kokkos complains.
 * An allocator may ask before dlsym can be used. */
HOOK char *getenv(const char *name)
{
    char *value = next_getenv ? next_getenv(name) : variables_find(environ, name);

    if (value || !own_path || !names_tools(name) || !*threads_are_measured || user_has_tool())
        return value;
    return (char *)own_path;
}
