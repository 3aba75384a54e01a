/* Finds the function that a hook hides, in a library of which a process may hold several copies, as
 * Python does with its packages' OpenMP runtimes. Passing a call to another copy than the caller's
 * would change what it computes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "preload/base/guest.h"

enum { FORWARD_FUNCTIONS_MAX = 32, FORWARD_OBJECTS_MAX = 128 };

/* The hooked functions of one kind of library. The first two fields are constant, and the rest
 * starts zeroed. */
struct forwards {
    const char *const *names;    /* NULL-terminated; any such library has the first */
    const char *const *prefixes; /* NULL-terminated; of its other symbols */
    void *_Atomic linked[FORWARD_FUNCTIONS_MAX]; /* of a library that was there at the start */
    struct forwards_of_object *objects;
    _Atomic size_t object_count;
};

/* At load. */
void forwards_prepare(struct forwards *forwards);

void *forwards_find_for_object(struct forwards *forwards, size_t index, const void *code);

/* The function of that index in `names`, for the object that holds `code`. If there is none, it
 * ends the process as the loader would have. */
static inline void *forwards_find(struct forwards *forwards, size_t index, const void *code)
{
    void *linked = atomic_load_explicit(&forwards->linked[index], memory_order_relaxed);

    return linked ? linked : forwards_find_for_object(forwards, index, code);
}

/* After dlclose. */
void forwards_note_unloading(void);

/* Any function whose arguments and result are integers or pointers can be called as this one. The
 * words past its own are harmless, to read and to pass. */
typedef uintptr_t word;
#define WORD_PARAMETERS                                                                            \
    word w0, word w1, word w2, word w3, word w4, word w5, word w6, word w7, word w8, word w9,      \
        word w10
#define WORDS_FROM_2 w2, w3, w4, w5, w6, w7, w8, w9, w10
typedef word word_function(WORD_PARAMETERS);

/* A hook returns its call's result through this. A tail call would write the words back to the
 * stack, over a variable of the caller's that another thread may have changed meanwhile. */
static inline word without_tail_call(word result)
{
    __asm__ volatile("" : "+r"(result));
    return result;
}

/* AddressSanitizer would object to reading those. */
#define WORD_HOOK __attribute__((visibility("default"), no_sanitize_address)) word
