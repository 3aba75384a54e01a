#pragma once

#include <stdlib.h>

/* As qsort_r. A live run is sorted again and again, and mostly is in order already. */
static inline void sort_unless_sorted(void *items, size_t count, size_t size,
                                      int (*compare)(const void *, const void *, void *),
                                      void *context)
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size, context) > 0) {
            qsort_r(items, count, size, compare, context);
            return;
        }
    }
}
