/* How much of a machine's CPUs this process may use. Nothing here allocates or locks, so the
 * runtime can call it. `root` is "" for this machine, or a folder that stands in for it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The lowest limit on CPU time among the process's cgroup and those above it. */
struct cpu_quota {
    uint32_t millicpus; /* 1500 is the time of one and a half CPUs; 0 if there is no limit */
    uint64_t group;     /* the same for all processes of a host that share this quota */
};

struct cpu_quota cpu_quota_read(const char *root);

/* A set of numbers, by its bounds and size. It has no gaps if count is last - first + 1. */
struct number_range {
    uint16_t first, last, count;
};

/* The CPUs that a thread may run on, and the cores that those belong to. A core has the number of
 * its first CPU. Zeroed if it is not known. */
struct affinity {
    struct number_range cpus, cores;
};

enum { AFFINITY_CPUS_MAX = 8192 };

/* Which core each CPU belongs to, as far as that has been looked up. Zeroed at the start. Threads
 * may share one. */
struct core_table {
    _Atomic uint16_t core_plus_one[AFFINITY_CPUS_MAX];
};

/* `mask` has a bit for each CPU, in `words` words of 64. */
struct affinity affinity_from_mask(const char *root, struct core_table *cores, const uint64_t *mask,
                                   size_t words);
