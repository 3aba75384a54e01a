#include "preload/host/library.h"

#include <string.h>

void *library_symbol(void *scope, const char *name)
{
    void *symbol = dlsym(scope, name);

    if (!symbol)
        dlerror();
    return symbol;
}

bool library_load(const char *soname, const struct library_import *imports, size_t count)
{
    void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);

    if (!library) {
        dlerror();
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        void *function = library_symbol(library, imports[i].name);

        if (!function)
            return false;
        memcpy(imports[i].pointer, &function, sizeof(function));
    }
    return true;
}
