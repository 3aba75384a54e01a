#include "common/points/usable_cpus.h"

#include <math.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/points/elapsed.h"

/* Threads that may run on one set of CPUs, or of cores. */
struct demand {
    struct number_range set;
    uint32_t threads;
};

/* A set comes before those inside it. */
static int compare_demands(const void *left, const void *right)
{
    const struct number_range *a = &((const struct demand *)left)->set;
    const struct number_range *b = &((const struct demand *)right)->set;
    int order = COMPARE(a->first, b->first);

    if (order == 0)
        order = COMPARE(b->last, a->last);
    if (order == 0)
        order = COMPARE(b->count, a->count);
    return order;
}

static bool are_equal(struct number_range a, struct number_range b)
{
    return a.first == b.first && a.last == b.last && a.count == b.count;
}

static bool is_known_to_hold(struct number_range outer, struct number_range inner)
{
    bool has_gaps = outer.count != outer.last - outer.first + 1;

    return are_equal(outer, inner) ||
           (!has_gaps && inner.first >= outer.first && inner.last <= outer.last);
}

/* Sets are taken to be apart unless one is known to hold the other. Reorders the demands. */
static uint32_t most_at_one_time(struct demand *demands, size_t count)
{
    uint32_t total = 0;

    qsort(demands, count, sizeof(*demands), compare_demands);
    for (size_t next = 0; next < count;) {
        const struct number_range outer = demands[next].set;
        uint32_t inside = 0;

        while (next < count && is_known_to_hold(outer, demands[next].set)) {
            const struct number_range set = demands[next].set;
            uint32_t threads = 0;

            for (; next < count && are_equal(set, demands[next].set); next++)
                threads += demands[next].threads;
            inside += MIN(threads, set.count);
        }
        total += MIN(inside, outer.count);
    }
    return total;
}

static int compare_quotas(const void *left, const void *right)
{
    return COMPARE(((const struct cpu_quota *)left)->group,
                   ((const struct cpu_quota *)right)->group);
}

/* Infinite if any has no limit. Reorders them. */
static double sum_of_quotas(struct cpu_quota *quotas, size_t count)
{
    double cpus = 0;

    qsort(quotas, count, sizeof(*quotas), compare_quotas);
    for (size_t i = 0; i < count; i++) {
        if (quotas[i].millicpus == 0)
            return INFINITY;
        if (i == 0 || quotas[i].group != quotas[i - 1].group)
            cpus += quotas[i].millicpus / 1000.0;
    }
    return cpus;
}

struct demands {
    struct demand *cpus, *cores;
    struct cpu_quota *quotas;
    size_t count;
};

/* Returns whether the affinity of every busy thread is known. */
static bool list_demands(const struct span *spans, size_t count, struct demands *demands)
{
    for (const struct span *span = spans; span < spans + count; span++) {
        if (span->cores == 0)
            continue;
        if (!span->process || span->affinity.cpus.count == 0 || span->affinity.cores.count == 0)
            return false;
        demands->cpus[demands->count] = (struct demand){ span->affinity.cpus, span->cores };
        demands->cores[demands->count] = (struct demand){ span->affinity.cores, span->cores };
        demands->quotas[demands->count++] = span->process->info.quota;
    }
    return demands->count > 0;
}

struct usable_cpus spans_usable_cpus(const struct span *spans, size_t count)
{
    struct demands demands = { .cpus = malloc((count + 1) * sizeof(struct demand)),
                               .cores = malloc((count + 1) * sizeof(struct demand)),
                               .quotas = malloc((count + 1) * sizeof(struct cpu_quota)) };
    struct usable_cpus usable = { 0 };

    if (demands.cpus && demands.cores && demands.quotas && list_demands(spans, count, &demands)) {
        usable.cpus = fmin(most_at_one_time(demands.cpus, demands.count),
                           sum_of_quotas(demands.quotas, demands.count));
        usable.cores = fmin(most_at_one_time(demands.cores, demands.count), usable.cpus);
    }
    free(demands.cpus);
    free(demands.cores);
    free(demands.quotas);
    return usable;
}
