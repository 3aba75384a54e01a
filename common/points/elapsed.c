#include "common/points/elapsed.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/sort.h"

struct span span_start(const struct run_row *row)
{
    return (struct span){
        .first_ns = UINT64_MAX,
        .is_whole = row->row.kind == ROW_WHOLE,
        .starts_others = row->row.kind == ROW_WHOLE && row->thread == 0,
        .process = row->process,
        .affinity = row->row.thread.affinity,
    };
}

void span_add(struct span *span, const struct kept_row *row)
{
    span->first_ns = MIN(span->first_ns, row->first_ns);
    span->last_ns = MAX(span->last_ns, row->last_ns);
    span->busy_ns += row->totals.time_ns;
    span->off_cpu_ns += row->totals.off_cpu_ns;
    span->kernel_ns += row->totals.kernel_ns;
    span->waiting_ns += row->totals.waiting_ns;
    span->cores = MAX(span->cores, row->kind == ROW_REGION ? 1 : row->busy_cores);
    span->began_region |= row->kind == ROW_REGION && !row_only_helped(row);
}

static uint64_t cpu_ns_of(const struct span *span)
{
    return span->busy_ns - MIN(span->off_cpu_ns, span->busy_ns);
}

static void find_callers_in_process(struct span *spans, size_t count)
{
    enum { BUSY_PARTS = 4 };
    uint64_t busiest_helper_ns = 0;

    for (size_t i = 0; i < count; i++) {
        if (!spans[i].began_region)
            busiest_helper_ns = MAX(busiest_helper_ns, cpu_ns_of(&spans[i]));
    }
    for (struct span *span = spans; busiest_helper_ns && span < spans + count; span++) {
        if (span->began_region && cpu_ns_of(span) < busiest_helper_ns / BUSY_PARTS) {
            span->cores = 0;
            span->starts_others = true;
        }
    }
}

void spans_find_callers(struct span *spans, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && spans[end].process == spans[first].process)
            end++;
        find_callers_in_process(spans + first, end - first);
    }
}

static int compare_ends(const void *left, const void *right)
{
    const struct span *a = left, *b = right;

    if (a->last_ns != b->last_ns)
        return COMPARE(a->last_ns, b->last_ns);
    return COMPARE(a->first_ns, b->first_ns);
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

/* As in most parallel programs, and then nothing needs sorting. */
static bool all_share_a_moment(const struct span *spans, size_t count)
{
    uint64_t latest_start_ns = 0, earliest_end_ns = UINT64_MAX;

    for (size_t i = 0; i < count; i++) {
        latest_start_ns = MAX(latest_start_ns, spans[i].first_ns);
        earliest_end_ns = MIN(earliest_end_ns, spans[i].last_ns);
    }
    return latest_start_ns < earliest_end_ns;
}

uint64_t spans_lifetime_ns(const struct span *spans, size_t count)
{
    uint64_t first_ns = UINT64_MAX, last_ns = 0;

    for (const struct span *span = spans; span < spans + count; span++) {
        if (!span->is_whole)
            return 0;
        first_ns = MIN(first_ns, span->first_ns);
        last_ns = MAX(last_ns, span->last_ns);
    }
    return last_ns - MIN(first_ns, last_ns);
}

/* Weighted interval scheduling: each busy_ns becomes the best chain among the spans up to it. */
uint64_t spans_elapsed_ns(struct span *spans, size_t count)
{
    uint64_t longest = 0;
    bool are_side_by_side = all_share_a_moment(spans, count);

    if (count && !are_side_by_side)
        qsort(spans, count, sizeof(*spans), compare_ends);
    for (size_t i = 0; i < count; i++) {
        size_t earlier = are_side_by_side ? 0 : count_ended_by(spans, i, spans[i].first_ns);

        longest = MAX(longest, spans[i].busy_ns + (earlier ? spans[earlier - 1].busy_ns : 0));
        spans[i].busy_ns = longest;
    }
    return longest;
}

/* A span's start or end. */
struct edge {
    uint64_t time_ns;
    int32_t change;
};

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;

    if (a->time_ns != b->time_ns)
        return COMPARE(a->time_ns, b->time_ns);
    return COMPARE(a->change, b->change);
}

static uint32_t most_busy_cores(const struct span *spans, size_t count)
{
    int64_t busy = 0, most = 0;

    if (all_share_a_moment(spans, count)) {
        for (size_t i = 0; i < count; i++)
            most += spans[i].cores;
        return (uint32_t)most;
    }
    struct edge *edges = calloc(2 * count + 1, sizeof(*edges));
    if (!edges)
        return 1;
    for (size_t i = 0; i < count; i++) {
        edges[2 * i] = (struct edge){ spans[i].first_ns, (int32_t)spans[i].cores };
        edges[2 * i + 1] =
            (struct edge){ MAX(spans[i].last_ns, spans[i].first_ns + 1), -(int32_t)spans[i].cores };
    }
    qsort(edges, 2 * count, sizeof(*edges), compare_edges);
    for (size_t i = 0; i < 2 * count; i++) {
        busy += edges[i].change;
        most = MAX(most, busy);
    }
    free(edges);
    return (uint32_t)most;
}

static const char *host_of(const struct span *span)
{
    return span->process ? span->process->info.host : "";
}

static int compare_hosts(const void *left, const void *right, void *unused)
{
    const char *a = host_of(left), *b = host_of(right);

    (void)unused;
    return a == b || strcmp(a, b) == 0 ? 0 : strverscmp(a, b);
}

struct occupancy spans_occupancy(struct span *spans, size_t count)
{
    struct occupancy occupancy = { .busy_cores = 1 };
    bool lacks_a_host = false;

    sort_mostly_sorted(spans, count, sizeof(*spans), compare_hosts, NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_hosts(&spans[first], &spans[end], NULL) == 0)
            end++;
        uint32_t cores = most_busy_cores(spans + first, end - first);
        occupancy.busy_cores = MAX(occupancy.busy_cores, cores);
        occupancy.hosts++;
        if (cores == 0)
            continue;
        struct usable_cpus usable = spans_usable_cpus(spans + first, end - first);
        lacks_a_host |= usable.cpus == 0;
        occupancy.usable.cpus = MAX(occupancy.usable.cpus, usable.cpus);
        occupancy.usable.cores = MAX(occupancy.usable.cores, usable.cores);
    }
    if (lacks_a_host)
        occupancy.usable = (struct usable_cpus){ 0 };
    return occupancy;
}
