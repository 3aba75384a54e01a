/* The kernel's limits on the CPUs' clocks, in /sys below `root` ("" for this machine). */
#pragma once

#include "cli/bench/machine/topology.h"

struct clock_limits {
    uint32_t cpu;
    uint64_t least_khz, most_khz;
};

/* What cpufreq_release puts back. */
struct cpufreq_hold {
    const char *root;
    struct clock_limits *saved;
    size_t count;
};

/* 0 without cpufreq. */
uint64_t cpufreq_most_hz(const char *root, uint32_t cpu);

/* Sets both limits of the CPUs to `hertz`. Returns 0, or -errno after logging, with nothing
 * changed. */
int cpufreq_hold(const char *root, const struct cpu *cpus, size_t count, double hertz,
                 struct cpufreq_hold *hold);

/* A zeroed hold is fine. */
void cpufreq_release(struct cpufreq_hold *hold);
