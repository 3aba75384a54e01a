#include "common/model/elapsed.h"

#include <sys/param.h>

#include "common/base/array.h"

void span_add(struct span *span, const struct row *row)
{
    span->first_ns = MIN(span->first_ns, row->first_ns);
    span->last_ns = MAX(span->last_ns, row->last_ns);
    span->busy_ns += row->totals.time_ns;
    span->cores = MAX(span->cores, row->kind == ROW_REGION ? 1 : row->busy_cores);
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

/* A span's start or end. */
struct edge {
    const char *host;
    uint64_t time_ns;
    int32_t change;
};

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;

    return (a->host == b->host ? 0 : strcmp(a->host, b->host)) ?: COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->change, b->change);
}

struct occupancy spans_occupancy(const struct span *spans, size_t count)
{
    struct edge *edges = calloc(2 * count + 1, sizeof(*edges));
    int32_t busy = 0, most = 1;
    uint32_t hosts = 0;

    if (!edges)
        return (struct occupancy){ 1, 1 };
    for (size_t i = 0; i < count; i++) {
        edges[2 * i] = (struct edge){ spans[i].host, spans[i].first_ns, (int32_t)spans[i].cores };
        edges[2 * i + 1] =
            (struct edge){ spans[i].host, MAX(spans[i].last_ns, spans[i].first_ns + 1),
                           -(int32_t)spans[i].cores };
    }
    qsort(edges, 2 * count, sizeof(*edges), compare_edges);
    for (size_t i = 0; i < 2 * count; i++) {
        hosts += i == 0 || strcmp(edges[i].host, edges[i - 1].host) != 0;
        busy += edges[i].change;
        most = MAX(most, busy);
    }
    free(edges);
    return (struct occupancy){ hosts, (uint32_t)most };
}
