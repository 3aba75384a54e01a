#include "common/measurement/metrics.h"

#include <sys/param.h>

const char *const metric_names[] = { "cache-line-utilization", "cache-residency", NULL };

const char *const metric_descriptions[] = {
    "bytes loaded and stored, over the bytes of the lines that missed L1",
    "the share of the bytes that each cache level served",
};

struct cache_traffic cache_traffic_from_misses(double bytes, const double miss_bytes[CACHE_LEVELS],
                                               unsigned levels)
{
    struct cache_traffic traffic = { .levels = levels,
                                     .l1_miss_bytes = levels ? miss_bytes[0] : 0 };
    double reaching = bytes;

    for (unsigned level = 0; level < levels; level++) {
        double missing = MAX(MIN(miss_bytes[level], reaching), 0);

        traffic.served[level] = reaching - missing;
        reaching = missing;
    }
    traffic.served[levels] = reaching;
    return traffic;
}

void cache_traffic_add(struct cache_traffic *sum, const struct cache_traffic *part)
{
    sum->levels = MIN(sum->levels, part->levels);
    sum->l1_miss_bytes += part->l1_miss_bytes;
    for (unsigned level = 0; level <= CACHE_LEVELS; level++) {
        double bytes = sum->served[level] + part->served[level];

        sum->served[level] = 0;
        sum->served[MIN(level, sum->levels)] += bytes;
    }
}

bool cache_traffic_gives(const struct cache_traffic *traffic, enum metric metric)
{
    return traffic->levels >= (metric == METRIC_CACHE_RESIDENCY ? 2 : 1);
}

const char *cache_traffic_bucket(const struct cache_traffic *traffic, unsigned index)
{
    static const char *const buckets[] = { "l1", "l2", "l3", "dram" };

    return index == 2 && traffic->levels == 2 ? "l3plus" : buckets[index];
}
