/* The CPUs that this process may use, their caches, and where threads go on them. */
#pragma once

#include "cli/bench/kernels/kernel.h"
#include "common/machine/machine.h"

enum { CACHE_LEVEL_COUNT = LEVEL_DRAM, CPU_COUNT_MAX = 8192 };

/* CPUs with equal ids share that core, node or cache. */
struct cpu {
    uint32_t number; /* the system's */
    uint32_t core, node, cache[CACHE_LEVEL_COUNT];
    uint64_t cache_bytes[CACHE_LEVEL_COUNT];
    uint32_t cache_ways[CACHE_LEVEL_COUNT]; /* 0 if it is not known */
    int speed_rank;                         /* greater for the faster kind of core */
};

struct topology {
    struct cpu *cpus; /* N threads run on the first N */
    size_t cpu_count, core_count;
    size_t usable_cores; /* those that a quota of CPU time lets run all the time; at least 1 */
    size_t cache_count;  /* L1 up to this level */
    bool is_declared;    /* by the user, whose sizes are not second-guessed */
    enum layout layouts[LEVEL_COUNT];
    uint64_t dram_bytes; /* 0 unless declared */
};

/* Each returns 0, or -errno after logging the cause and the remedy. */

int topology_detect(struct topology *topology);

/* Reads a TOML file, and puts its levels into `machine`. With `interleaved`, neighbouring core
 * numbers belong to different instances of a level. */
int topology_read(const char *path, bool interleaved, struct topology *topology,
                  struct machine *machine);

/* Writes a file that describes `machine` for topology_read. Never replaces one. */
int topology_write_template(const char *path, const struct machine *machine);

/* Drops the CPUs that this process may not use. */
int topology_restrict(struct topology *topology);

/* Counts the cores, and orders the CPUs: idle cores first, then the least used node and caches. */
int topology_spread(struct topology *topology);

/* Sets usable_cores, once the cores are counted. A `millicpus` of 0 is no quota. */
void topology_apply_quota(struct topology *topology, uint32_t millicpus);

/* The least part of a cache that any of `threads` threads has to itself, in bytes. */
uint64_t topology_share(const struct topology *topology, enum roof_level level, uint32_t threads);

/* How many different cores the first `threads` threads run on. */
uint32_t topology_cores_used(const struct topology *topology, uint32_t threads);

/* The same for the instances of a cache. */
uint32_t topology_caches_used(const struct topology *topology, enum roof_level level,
                              uint32_t threads);

static inline bool topology_has(const struct topology *topology, enum roof_level level)
{
    return level == LEVEL_DRAM || level < topology->cache_count;
}
