/* What the hooks share. They are the library's only exported symbols; exports.map lists them. */
#pragma once

#include <stdint.h>

#include "common/base/library.h"
#include "preload/code/imports.h"

#define HOOK __attribute__((visibility("default")))

#define REGION_HOOK HOOK REGION_HOOK_SECTION

/* It runs before measuring starts, and so is not counted. Only host_libc_require comes earlier. */
#define EARLY_CONSTRUCTOR __attribute__((constructor(102)))

/* Fortran pads a name with blanks and passes its length last, as an int or a size_t. */
static inline size_t without_padding(const char *name, int padded_length)
{
    size_t length = padded_length > 0 && name ? (size_t)padded_length : 0;

    while (length > 0 && name[length - 1] == ' ')
        length--;
    return length;
}

#define OTHER_MANGLINGS(name, upper_case)                                                          \
    HOOK __attribute__((alias(#name))) __typeof__(name) name##_, name##__, upper_case

/* The definition that a hook hides, in a library that Python may have loaded with RTLD_LOCAL. */
static inline void *find_hidden(const void *caller, const char *name)
{
    void *next = library_symbol(RTLD_NEXT, name);

    return next ? next : library_symbol_near(caller, name);
}

/* Defines next_<function>(), which returns the definition that the hook hides. It is looked up at
 * load, since dlsym is not safe in a signal handler, or earlier if another library asks. */
#define DEFINE_NEXT(function)                                                                      \
    static __typeof__(function) *next_##function(void)                                             \
    {                                                                                              \
        static __typeof__(function) *next;                                                         \
        if (!next)                                                                                 \
            next = library_symbol(RTLD_NEXT, #function);                                           \
        return next;                                                                               \
    }                                                                                              \
    EARLY_CONSTRUCTOR static void find_next_##function(void)                                       \
    {                                                                                              \
        next_##function();                                                                         \
    }
