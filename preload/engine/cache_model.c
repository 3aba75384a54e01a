#include "preload/engine/cache_model.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/random.h"
#include "common/base/system_files.h"
#include "common/machine/machine.h"
#include "common/wire/environment.h"
#include "preload/base/guest.h"
#include "preload/base/memory.h"
#include "preload/base/settings.h"
#include "preload/engine/events.h"

enum { WAYS = 16, L3_INSTANCES_MAX = UINT8_MAX };

_Static_assert(FIRST_MISS_EVENT + CACHE_LEVELS <= EVENT_MAX, "a reading has room for the misses");

static struct {
    unsigned levels;
    uint32_t sets[CACHE_LEVELS];
    uint32_t *shared_tags;
    uint8_t l3_of_cpu[CPU_MAX];
    uint32_t salt; /* tells this process's lines from those of others at the same addresses */
} model;

/* Returns how many L3 caches there are. One is known by the first of its CPUs. */
static unsigned find_l3_instances(void)
{
    unsigned count = 0;
    char line[LINE_SIZE];

    for (long cpu = 0; cpu < MIN(sysconf(_SC_NPROCESSORS_CONF), CPU_MAX); cpu++) {
        FILE *file =
            open_formatted("/sys/devices/system/cpu/cpu%ld/cache/index3/shared_cpu_list", cpu);
        long first = read_first_line(file, line) == 0 ? strtol(line, NULL, 10) : 0;

        if (first >= 0 && first < cpu)
            model.l3_of_cpu[cpu] = model.l3_of_cpu[first];
        else
            model.l3_of_cpu[cpu] = (uint8_t)(count < L3_INSTANCES_MAX ? count++ : 0);
    }
    return MAX(count, 1);
}

/* Without a folder, only this process's threads share it. */
static void *map_shared_tags(const char *folder, size_t size)
{
    char path[PATH_MAX], host[HOST_NAME_MAX + 1] = "";
    void *tags = NULL;

    gethostname(host, sizeof(host) - 1);
    snprintf(path, sizeof(path), "%.3900s/l3-%s", folder, host);
    int fd = *folder ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (fd >= 0 && posix_fallocate(fd, 0, (off_t)size) == 0)
        tags = memory_map(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    if (fd >= 0)
        close(fd);
    return tags ? tags : memory_reserve(NULL, size);
}

/* What the benchmark found L3 to hold is often less than its reported size. */
static uint64_t bytes_of_level(const struct machine *machine, unsigned level)
{
    uint64_t measured = level == 2 ? strtoull(settings_value(ENV_L3_BYTES, "0"), NULL, 10) : 0;

    return measured ? MIN(measured, machine->levels[level].size_bytes)
                    : machine->levels[level].size_bytes;
}

void simulation_start(const char *shared_folder)
{
    struct machine machine;

    model.salt = (uint32_t)random_id();
    if (model.levels)
        return;
    machine_detect("", &machine);
    while (model.levels < MIN(CACHE_LEVELS, machine.level_count) &&
           machine.levels[model.levels].name[0] == 'L') {
        uint64_t lines = bytes_of_level(&machine, model.levels) >> (LINE_SHIFT + SAMPLING_SHIFT);

        model.sets[model.levels] =
            (uint32_t)MAX((model.levels < 2 ? MIN(lines, PRIVATE_TAGS_MAX) : lines) / WAYS, 1);
        model.levels++;
    }
    if (model.levels == CACHE_LEVELS) {
        model.shared_tags = map_shared_tags(
            shared_folder, (size_t)find_l3_instances() * model.sets[2] * WAYS * sizeof(uint32_t));
        if (!model.shared_tags)
            model.levels--;
    }
}

bool simulation_is_on(void)
{
    return model.levels >= 2;
}

void simulation_describe_events(struct event_set *set)
{
    for (unsigned level = 0; simulation_is_on() && level < model.levels; level++) {
        struct event *event = &set->events[set->count++];

        *event = (struct event){ .role = EVENT_L1_MISSES + level,
                                 .weight = 1 << LINE_SHIFT,
                                 .is_estimate = true };
        snprintf(event->name, sizeof(event->name), "simulated_l%u_misses", level + 1);
    }
}

void simulation_add_streamed(uint64_t bytes, struct reading *of_thread, struct reading *of_site)
{
    static THREAD_LOCAL uint64_t rest_bytes;
    uint64_t lines = (rest_bytes + bytes) >> LINE_SHIFT;

    rest_bytes += bytes - (lines << LINE_SHIFT);
    for (unsigned level = 0; simulation_is_on() && level < model.levels; level++) {
        of_thread->events[FIRST_MISS_EVENT + level] += lines;
        if (of_site)
            of_site->events[FIRST_MISS_EVENT + level] += lines;
    }
}

void thread_caches_locate(struct thread_caches *caches)
{
    int cpu = sched_getcpu();
    size_t instance = cpu >= 0 && cpu < CPU_MAX ? model.l3_of_cpu[cpu] : 0;

    if (model.shared_tags)
        caches->shared_tags = model.shared_tags + instance * model.sets[2] * WAYS;
}

/* A set is kept in the order of use. Threads race for a shared one, which can cost it a line. */
static bool touch_hits(uint32_t *tags, uint32_t sets, uint32_t hash, uint32_t tag)
{
    uint32_t *set = tags + ((uint64_t)hash * sets >> (32 - SAMPLING_SHIFT)) * WAYS;
    uint32_t displaced = tag;

    for (size_t way = 0; way < WAYS; way++) {
        uint32_t found = set[way];

        set[way] = displaced;
        if (found == tag)
            return true;
        displaced = found;
    }
    return false;
}

unsigned thread_caches_access(struct thread_caches *caches, uint32_t hash)
{
    if (touch_hits(caches->tags[0], model.sets[0], hash, ~hash))
        return 0;
    if (touch_hits(caches->tags[1], model.sets[1], hash, ~hash))
        return 1;
    if (!caches->shared_tags ||
        touch_hits(caches->shared_tags, model.sets[2], hash, hash ^ model.salt))
        return 2;
    return 3;
}
