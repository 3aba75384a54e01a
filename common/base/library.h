/* Run-time linking, for libraries that may be absent. The runtime links libc alone: a missing
 * dependency of a preloaded library would fail every process, and a present one would slow each. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

struct library_import {
    const char *name;
    void *pointer; /* the address of the function pointer to set */
};

/* The row for `function`, whose pointer is the member of that name in `table`. */
#define LIBRARY_IMPORT(table, function)                                                            \
    {                                                                                              \
#function, &(table).function                                                               \
    }

/* Loads a library for good, privately: the bundled one, if this build has one. Returns 0, -ENOENT
 * if it cannot be loaded, or -ENOSYS if it lacks one of the imports. */
int library_load(const char *soname, const struct library_import *imports, size_t count);

/* Takes the imports from a library's handle, or RTLD_DEFAULT. Returns 0, or -ENOSYS if one is
 * missing. */
int library_import(void *scope, const struct library_import *imports, size_t count);

/* As dlsym, but leaves no message behind for the program's next dlerror. */
void *library_symbol(void *scope, const char *name);

/* Looks in the object that holds `caller` and in what that links, which finds a library that was
 * loaded with RTLD_LOCAL. NULL if the symbol is not there. */
void *library_symbol_near(const void *caller, const char *name);
