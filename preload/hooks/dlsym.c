/* A program that opens libpapi or liblikwid and looks its markers up there, as ctypes does, would
 * pass the hooks by. */
#include "preload/base/guest.h"
#include "preload/hooks/hooks.h"
#include "preload/process/host_libc.h"

#if ARCH_FORWARDS_CALLS

typedef void *symbol_finder(void *scope, const char *name);

/* A sanitizer looks up libc's functions before it is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

UNCHECKED static symbol_finder *next_dlsym(void)
{
    static const char *const versions[] = { "GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5", NULL };
    static symbol_finder *next;

    if (!next)
        host_libc_require();
    for (const char *const *version = versions; !next && *version; version++)
        next = dlvsym(RTLD_NEXT, "dlsym", *version);
    return next;
}

static void *find_marker(void *library, const char *name)
{
    void *theirs = next_dlsym()(library, name);
    void *first = theirs ? library_symbol(RTLD_DEFAULT, name) : NULL;

    return imports_is_region_hook((uintptr_t)first) ? first : theirs;
}

/* libc's dlsym goes by its caller's address, so all else reaches it by a jump. */
UNCHECKED __attribute__((used)) static symbol_finder *choose_finder(void *scope, const char *name)
{
    if (scope == RTLD_DEFAULT || scope == RTLD_NEXT || !name || !imports_may_be_region_hook(name))
        return next_dlsym();
    return find_marker;
}

ARCH_DEFINE_FORWARDER(dlsym, choose_finder);

#endif
