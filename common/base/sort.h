#pragma once

#include <stddef.h>

typedef int sort_comparison(const void *left, const void *right, void *context);

/* As qsort_r, but with about one comparison for each item if they are mostly in order already, as
 * the rows of a live run are. */
void sort_mostly_sorted(void *items, size_t count, size_t size, sort_comparison *compare,
                        void *context);
