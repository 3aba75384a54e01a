/* Run-time linking. The runtime links libc alone: a missing dependency of a preloaded library would
 * fail every process, and a present one would slow each of them. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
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

/* Loads a library for good, privately. Returns false if it or one of the imports is missing. */
bool library_load(const char *soname, const struct library_import *imports, size_t count);

/* As dlsym, but leaves no message behind for the program's next dlerror. */
void *library_symbol(void *scope, const char *name);
