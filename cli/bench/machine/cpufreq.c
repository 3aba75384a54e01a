#include "cli/bench/machine/cpufreq.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "cli/bench/progress/progress.h"
#include "common/base/array.h"
#include "common/base/text.h"

/* A descriptor, or -errno. */
static int open_setting(const char *root, uint32_t cpu, const char *name, int flags)
{
    char *path = text_format("%s/sys/devices/system/cpu/cpu%u/cpufreq/%s", root, cpu, name);

    if (!path)
        return -ENOMEM;
    int fd = open(path, flags | O_CLOEXEC);
    if (fd < 0)
        fd = -errno;
    free(path);
    return fd;
}

static uint64_t read_khz(const char *root, uint32_t cpu, const char *name)
{
    int fd = open_setting(root, cpu, name, O_RDONLY);
    char text[32] = "";

    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, sizeof(text) - 1);
    close(fd);
    return size > 0 ? strtoull(text, NULL, 10) : 0;
}

static int write_khz(const char *root, uint32_t cpu, const char *name, uint64_t khz)
{
    int fd = open_setting(root, cpu, name, O_WRONLY | O_TRUNC);

    if (fd < 0)
        return fd;
    int result = dprintf(fd, "%" PRIu64 "\n", khz) < 0 ? -errno : 0;
    close(fd);
    return result;
}

/* Older kernels refuse a lower limit above the upper one, so it may take a second try. */
static int set_limits(const char *root, struct clock_limits limits)
{
    write_khz(root, limits.cpu, "scaling_min_freq", limits.least_khz);
    int result = write_khz(root, limits.cpu, "scaling_max_freq", limits.most_khz);
    if (result)
        return result;
    return write_khz(root, limits.cpu, "scaling_min_freq", limits.least_khz);
}

uint64_t cpufreq_most_hz(const char *root, uint32_t cpu)
{
    return read_khz(root, cpu, "scaling_max_freq") * 1000;
}

static int save_limits(struct cpufreq_hold *hold, uint32_t cpu, uint64_t khz)
{
    struct clock_limits limits = { cpu, read_khz(hold->root, cpu, "scaling_min_freq"),
                                   read_khz(hold->root, cpu, "scaling_max_freq") };
    uint64_t least = read_khz(hold->root, cpu, "cpuinfo_min_freq");
    uint64_t most = read_khz(hold->root, cpu, "cpuinfo_max_freq");

    if (!limits.most_khz) {
        report_error("cannot set the frequency: CPU %u has no cpufreq driver", cpu);
        log_hint("virtual machines seldom have one; leave out --set-frequency");
        return -ENODEV;
    }
    if (khz < least || (most && khz > most)) {
        report_error("CPU %u cannot run at %g GHz", cpu, (double)khz / 1e6);
        log_hint("choose a --frequency from %gGHz to %gGHz", (double)least / 1e6,
                 (double)most / 1e6);
        return -ERANGE;
    }
    if (ARRAY_APPEND(hold->saved, hold->count, limits) == 0)
        return 0;
    report_error("out of memory");
    return -ENOMEM;
}

int cpufreq_hold(const char *root, const struct cpu *cpus, size_t count, double hertz,
                 struct cpufreq_hold *hold)
{
    uint64_t khz = (uint64_t)llround(hertz / 1000);
    size_t changed = 0;
    int result = 0;

    *hold = (struct cpufreq_hold){ .root = root };
    /* All are saved first, because CPUs can share their limits. */
    for (size_t i = 0; i < count && result == 0; i++)
        result = save_limits(hold, cpus[i].number, khz);
    for (; changed < count && result == 0; changed++) {
        result = set_limits(root, (struct clock_limits){ cpus[changed].number, khz, khz });
        if (result) {
            report_error("cannot set the frequency of CPU %u: %s", cpus[changed].number,
                         strerror(-result));
            log_hint("run as root, or leave out --set-frequency");
        }
    }
    if (result == 0)
        return 0;
    hold->count = changed;
    cpufreq_release(hold);
    return result;
}

void cpufreq_release(struct cpufreq_hold *hold)
{
    for (size_t i = 0; i < hold->count; i++) {
        struct clock_limits saved = hold->saved[i];

        if (set_limits(hold->root, saved) != 0 &&
            read_khz(hold->root, saved.cpu, "scaling_min_freq") != saved.least_khz)
            log_warning("cannot give CPU %u back its limits of %" PRIu64 " to %" PRIu64 " kHz",
                        saved.cpu, saved.least_khz, saved.most_khz);
    }
    free(hold->saved);
    *hold = (struct cpufreq_hold){ 0 };
}
