#include "cli/bench/machine/topology.h"

#include <hwloc.h>
#include <sys/param.h>

#include "cli/bench/progress/progress.h"
#include "common/base/array.h"

/* The machine as far as this process may use it. NULL after logging. */
static hwloc_topology_t load_allowed_machine(void)
{
    hwloc_bitmap_t bound = hwloc_bitmap_alloc();
    hwloc_topology_t machine = NULL;

    if (!bound || hwloc_topology_init(&machine) != 0 || hwloc_topology_load(machine) != 0 ||
        (hwloc_get_cpubind(machine, bound, HWLOC_CPUBIND_PROCESS) == 0 &&
         hwloc_topology_restrict(machine, bound, 0) != 0)) {
        report_error("hwloc cannot read this machine's topology: %s", strerror(errno));
        log_hint("check that /sys is mounted, and any HWLOC_ variables");
        if (machine)
            hwloc_topology_destroy(machine);
        machine = NULL;
    }
    hwloc_bitmap_free(bound);
    return machine;
}

static struct cpu describe_cpu(hwloc_topology_t machine, hwloc_obj_t unit)
{
    struct cpu cpu = { .number = unit->os_index,
                       .core = unit->logical_index,
                       .node = (uint32_t)hwloc_bitmap_first(unit->nodeset) };

#if HWLOC_API_VERSION >= 0x20400
    cpu.speed_rank = hwloc_cpukinds_get_by_cpuset(machine, unit->cpuset, 0);
#endif
    for (hwloc_obj_t above = unit->parent; above; above = above->parent) {
        if (above->type == HWLOC_OBJ_CORE)
            cpu.core = above->logical_index;
        if (hwloc_obj_type_is_dcache(above->type) && above->attr->cache.depth >= 1 &&
            above->attr->cache.depth <= CACHE_LEVEL_COUNT) {
            cpu.cache[above->attr->cache.depth - 1] = above->logical_index;
            cpu.cache_bytes[above->attr->cache.depth - 1] = above->attr->cache.size;
            cpu.cache_ways[above->attr->cache.depth - 1] =
                (uint32_t)MAX(above->attr->cache.associativity, 0);
        }
    }
    return cpu;
}

int topology_detect(struct topology *topology)
{
    hwloc_topology_t machine = load_allowed_machine();
    int result = 0;

    *topology = (struct topology){ 0 };
    if (!machine)
        return -EIO;
    for (hwloc_obj_t unit = NULL;
         result == 0 && (unit = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, unit));) {
        struct cpu cpu = describe_cpu(machine, unit);
        size_t caches = 0;

        while (caches < CACHE_LEVEL_COUNT && cpu.cache_bytes[caches])
            caches++;
        topology->cache_count = MAX(topology->cache_count, caches);
        result = ARRAY_APPEND(topology->cpus, topology->cpu_count, cpu);
    }
    hwloc_topology_destroy(machine);
    if (result)
        report_error("out of memory");
    return result;
}

int topology_restrict(struct topology *topology)
{
    hwloc_topology_t machine = load_allowed_machine();
    size_t declared = topology->cpu_count;

    if (!machine)
        return -EIO;
    topology->cpu_count = 0;
    for (size_t i = 0; i < declared; i++) {
        if (hwloc_get_pu_obj_by_os_index(machine, topology->cpus[i].number))
            topology->cpus[topology->cpu_count++] = topology->cpus[i];
    }
    hwloc_topology_destroy(machine);
    if (topology->cpu_count == 0) {
        report_error("this process may use none of the topology file's CPUs");
        log_hint("check its total_cpus and cpu_offset against `taskset -cp $$`");
        return -EINVAL;
    }
    if (topology->cpu_count < declared)
        log_info("this process may use %zu of the topology file's %zu CPUs", topology->cpu_count,
                 declared);
    return 0;
}

/* How many of the threads placed so far share each thing with a CPU. */
struct crowding {
    uint32_t core, node, cache[CACHE_LEVEL_COUNT];
};

static void add_neighbour(struct crowding *crowding, const struct cpu *cpu, const struct cpu *other)
{
    crowding->core += cpu->core == other->core;
    crowding->node += cpu->node == other->node;
    for (size_t level = 0; level < CACHE_LEVEL_COUNT; level++)
        crowding->cache[level] += cpu->cache_bytes[level] && other->cache_bytes[level] &&
                                  cpu->cache[level] == other->cache[level];
}

struct candidate {
    struct cpu cpu;
    struct crowding crowding;
};

static int compare_candidates(const struct candidate *a, const struct candidate *b)
{
    int order = COMPARE(a->crowding.core, b->crowding.core);

    if (order == 0)
        order = COMPARE(b->cpu.speed_rank, a->cpu.speed_rank);
    if (order == 0)
        order = COMPARE(a->crowding.node, b->crowding.node);
    for (size_t level = CACHE_LEVEL_COUNT; order == 0 && level > 0; level--)
        order = COMPARE(a->crowding.cache[level - 1], b->crowding.cache[level - 1]);
    if (order == 0)
        order = COMPARE(a->cpu.number, b->cpu.number);
    return order;
}

int topology_spread(struct topology *topology)
{
    size_t left = topology->cpu_count;
    struct candidate *candidates = calloc(left, sizeof(*candidates));

    if (!candidates) {
        report_error("out of memory");
        return -ENOMEM;
    }
    for (size_t i = 0; i < left; i++)
        candidates[i].cpu = topology->cpus[i];
    topology->core_count = 0;
    for (struct cpu *placed = topology->cpus; left > 0; placed++) {
        struct candidate *best = candidates;

        for (size_t i = 1; i < left; i++) {
            if (compare_candidates(&candidates[i], best) < 0)
                best = &candidates[i];
        }
        *placed = best->cpu;
        topology->core_count += best->crowding.core == 0;
        *best = candidates[--left];
        for (size_t i = 0; i < left; i++)
            add_neighbour(&candidates[i].crowding, &candidates[i].cpu, placed);
    }
    free(candidates);
    return 0;
}

void topology_apply_quota(struct topology *topology, uint32_t millicpus)
{
    topology->usable_cores = topology->core_count;
    if (millicpus)
        topology->usable_cores = MIN(topology->core_count, MAX(millicpus / 1000, 1));
}

uint64_t topology_share(const struct topology *topology, enum roof_level level, uint32_t threads)
{
    uint16_t users[CPU_COUNT_MAX] = { 0 };
    uint64_t least = 0;

    for (const struct cpu *cpu = topology->cpus; cpu < topology->cpus + threads; cpu++) {
        if (cpu->cache_bytes[level]) {
            uint64_t share = cpu->cache_bytes[level] / ++users[cpu->cache[level] % CPU_COUNT_MAX];

            least = least ? MIN(least, share) : share;
        }
    }
    return least;
}

/* topology_spread gives each core a thread before any gets a second. */
uint32_t topology_cores_used(const struct topology *topology, uint32_t threads)
{
    return (uint32_t)MIN(threads, topology->core_count);
}

uint32_t topology_caches_used(const struct topology *topology, enum roof_level level,
                              uint32_t threads)
{
    bool is_used[CPU_COUNT_MAX] = { 0 };
    uint32_t count = 0;

    for (const struct cpu *cpu = topology->cpus; cpu < topology->cpus + threads; cpu++) {
        bool *used = &is_used[cpu->cache[level] % CPU_COUNT_MAX];

        if (cpu->cache_bytes[level] && !*used) {
            *used = true;
            count++;
        }
    }
    return count;
}
