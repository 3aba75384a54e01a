#include "common/base/library.h"

#include <errno.h>
#include <string.h>

#include "common/base/bundle.h"

void *library_symbol(void *scope, const char *name)
{
    void *symbol = dlsym(scope, name);

    if (!symbol)
        dlerror();
    return symbol;
}

int library_import(void *scope, const struct library_import *imports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void *function = library_symbol(scope, imports[i].name);

        if (!function)
            return -ENOSYS;
        memcpy(imports[i].pointer, &function, sizeof(function));
    }
    return 0;
}

/* A bundled library is opened by its path and has a soname of its own, so the loader never gives it
 * to a program that asks for the usual one. A copy that the program has loaded comes first, since
 * the two would share their symbols. */
static void *open_library(const char *soname)
{
    const int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    char path[PATH_MAX];

    if (bundle_find(soname, path) != 0)
        return dlopen(soname, flags);
    void *programs = dlopen(soname, flags | RTLD_NOLOAD);
    return programs ? programs : dlopen(path, flags);
}

int library_load(const char *soname, const struct library_import *imports, size_t count)
{
    void *library = open_library(soname);

    if (!library) {
        dlerror();
        return -ENOENT;
    }
    return library_import(library, imports, count);
}

void *library_symbol_near(const void *caller, const char *name)
{
    Dl_info info;
    void *object = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    return object ? library_symbol(object, name) : NULL;
}
