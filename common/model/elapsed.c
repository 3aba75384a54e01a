#include "common/model/elapsed.h"

#include <sys/param.h>

#include "common/base/array.h"

void span_add(struct span *span, const struct row *row)
{
    span->first_ns = MIN(span->first_ns, row->first_ns);
    span->last_ns = MAX(span->last_ns, row->last_ns);
    span->busy_ns += row->totals.time_ns;
}

static int compare_ends(const void *left, const void *right)
{
    const struct span *a = left, *b = right;

    return COMPARE(a->last_ns, b->last_ns) ?: COMPARE(a->first_ns, b->first_ns);
}

static size_t count_ended_by(const struct span *spans, size_t count, uint64_t time_ns)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;

        if (spans[middle].last_ns <= time_ns)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Weighted interval scheduling: each busy_ns becomes the best chain among the spans up to it. */
uint64_t spans_elapsed_ns(struct span *spans, size_t count)
{
    uint64_t longest = 0;

    qsort(spans, count, sizeof(*spans), compare_ends);
    for (size_t i = 0; i < count; i++) {
        size_t earlier = count_ended_by(spans, i, spans[i].first_ns);

        longest = MAX(longest, spans[i].busy_ns + (earlier ? spans[earlier - 1].busy_ns : 0));
        spans[i].busy_ns = longest;
    }
    return longest;
}
