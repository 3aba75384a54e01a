#include "common/base/sort.h"

#include <stdlib.h>
#include <string.h>

struct sorter {
    size_t size;
    sort_comparison *compare;
    void *context;
    char *spare; /* for half of the items */
};

static void merge_sort(char *items, size_t count, const struct sorter *sorter)
{
    size_t size = sorter->size, half = count / 2;
    char *right = items + half * size, *end = items + count * size;

    if (count < 2)
        return;
    merge_sort(items, half, sorter);
    merge_sort(right, count - half, sorter);
    if (sorter->compare(right - size, right, sorter->context) <= 0)
        return;
    char *left = memcpy(sorter->spare, items, half * size), *left_end = left + half * size;
    for (; left < left_end && right < end; items += size) {
        if (sorter->compare(left, right, sorter->context) <= 0) {
            memcpy(items, left, size);
            left += size;
        } else {
            memcpy(items, right, size);
            right += size;
        }
    }
    memcpy(items, left, (size_t)(left_end - left));
}

void sort_mostly_sorted(void *items, size_t count, size_t size, sort_comparison *compare,
                        void *context)
{
    struct sorter sorter = { size, compare, context, malloc(count / 2 * size + 1) };

    if (sorter.spare && count)
        merge_sort(items, count, &sorter);
    else if (count)
        qsort_r(items, count, size, compare, context);
    free(sorter.spare);
}
