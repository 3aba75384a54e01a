/* Helpers for plain C arrays. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Makes room for one more element in the heap array at `address`, which holds `count` of them.
 * The capacity is the next power of two, so only this function may size the array.
 * Returns 0, or -ENOMEM with the array unchanged. */
static inline int array_make_room(void *address, size_t count, size_t element_size)
{
    void *elements;
    size_t size;

    if (count & (count - 1))
        return 0;
    /* The runtime also works with glibc 2.17, which has no reallocarray. */
    if (__builtin_mul_overflow(count ? 2 * count : 1, element_size, &size))
        return -ENOMEM;
    memcpy(&elements, address, sizeof(elements));
    elements = realloc(elements, size);
    if (!elements)
        return -ENOMEM;
    memcpy(address, &elements, sizeof(elements));
    return 0;
}

/* Appends `value` and increments `count`. Evaluates to 0 or -ENOMEM. */
#define ARRAY_APPEND(array, count, value)                                                          \
    (array_make_room(&(array), (count), sizeof(__typeof__(*(array))))                              \
         ? -ENOMEM                                                                                 \
         : ((array)[(count)++] = (value), 0))

/* The result of a comparison function for two numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
