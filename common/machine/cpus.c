#include "common/machine/cpus.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_SIZE = 768, NUMBERS_SIZE = 64, GROUPS_SIZE = 4096 };

/* Reads the start of folder/name as a string. Returns 0 or -errno. */
static int read_start(const char *folder, const char *name, char *text, size_t size)
{
    char path[PATH_SIZE];

    if ((size_t)snprintf(path, sizeof(path), "%s/%s", folder, name) >= sizeof(path))
        return -ENAMETOOLONG;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    if (length <= 0)
        return -ENODATA;
    text[length] = '\0';
    return 0;
}

/* Version 2 writes "max" for no limit, and version 1 writes -1. Both give 0. */
static uint32_t millicpus_of_group(const char *folder)
{
    char quota[NUMBERS_SIZE], period[NUMBERS_SIZE];
    const char *period_text = period;

    if (read_start(folder, "cpu.max", quota, sizeof(quota)) == 0)
        period_text = quota + strcspn(quota, " ");
    else if (read_start(folder, "cpu.cfs_quota_us", quota, sizeof(quota)) ||
             read_start(folder, "cpu.cfs_period_us", period, sizeof(period)))
        return 0;
    long long quota_us = strtoll(quota, NULL, 10), period_us = strtoll(period_text, NULL, 10);
    if (quota_us <= 0 || period_us <= 0)
        return 0;
    return (uint32_t)MIN(MAX(1000.0 * (double)quota_us / (double)period_us, 1), UINT32_MAX);
}

/* A batch system limits the job's group, some way above the process's own. Cuts `group` short. */
static void lower_by_groups_above(const char *root, const char *mount, char *group,
                                  struct cpu_quota *least)
{
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char folder[PATH_SIZE];
        struct stat status;

        *end = '\0';
        snprintf(folder, sizeof(folder), "%s/sys/fs/cgroup%s%s", root, mount, group);
        uint32_t millicpus = millicpus_of_group(folder);
        /* Of equal limits, the outer one is shared by more processes. */
        if (millicpus && (!least->millicpus || millicpus <= least->millicpus) &&
            stat(folder, &status) == 0)
            *least = (struct cpu_quota){ millicpus, status.st_ino };
    }
}

static bool lists_cpu_controller(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, "cpu") == 0)
            return true;
    }
    return false;
}

struct cpu_quota cpu_quota_read(const char *root)
{
    struct cpu_quota least = { 0 };
    char groups[GROUPS_SIZE], *rest = groups;

    if (read_start(root, "proc/self/cgroup", groups, sizeof(groups)))
        return least;
    /* Each line is NUMBER:CONTROLLERS:GROUP, with no controllers in version 2. */
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");

        if (line && !*controllers)
            lower_by_groups_above(root, "", line, &least);
        else if (line && lists_cpu_controller(controllers))
            lower_by_groups_above(root, "/cpu", line, &least);
    }
    return least;
}

/* A CPU whose siblings cannot be read counts as a core of its own. */
static unsigned core_of(const char *root, struct core_table *cores, unsigned cpu)
{
    char name[96], siblings[NUMBERS_SIZE];
    unsigned long core = cpu;

    if (cores->core_plus_one[cpu])
        return cores->core_plus_one[cpu] - 1U;
    snprintf(name, sizeof(name), "sys/devices/system/cpu/cpu%u/topology/thread_siblings_list", cpu);
    if (read_start(root, name, siblings, sizeof(siblings)) == 0)
        core = strtoul(siblings, NULL, 10);
    core = MIN(core, cpu);
    cores->core_plus_one[cpu] = (uint16_t)(core + 1);
    return (unsigned)core;
}

static void range_add(struct number_range *range, unsigned number)
{
    range->first = (uint16_t)(range->count ? MIN(range->first, number) : number);
    range->last = (uint16_t)MAX(range->last, number);
    range->count++;
}

struct affinity affinity_from_mask(const char *root, struct core_table *cores, const uint64_t *mask,
                                   size_t words)
{
    uint64_t seen_cores[AFFINITY_CPUS_MAX / 64] = { 0 };
    struct affinity affinity = { 0 };

    for (unsigned word = 0; word < MIN(words, AFFINITY_CPUS_MAX / 64); word++) {
        for (uint64_t bits = mask[word]; bits; bits &= bits - 1) {
            unsigned cpu = 64 * word + (unsigned)__builtin_ctzll(bits);
            unsigned core = core_of(root, cores, cpu);
            uint64_t core_bit = UINT64_C(1) << (core % 64);

            range_add(&affinity.cpus, cpu);
            if (!(seen_cores[core / 64] & core_bit))
                range_add(&affinity.cores, core);
            seen_cores[core / 64] |= core_bit;
        }
    }
    return affinity;
}
