#include "cli/bench/machine/memory_limit.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "common/base/text.h"

/* The number after `key` at the start of a line of folder/name, or `fallback`. */
static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t fallback)
{
    char *path = text_format("%s/%s", folder, name), line[256];
    FILE *file = path ? fopen(path, "re") : NULL;

    while (file && fgets(line, sizeof(line), file)) {
        if (!text_starts_with(line, key))
            continue;
        const char *value = line + strlen(key) + strspn(line + strlen(key), " ");
        if (isdigit((unsigned char)*value))
            fallback = strtoull(value, NULL, 10);
        break;
    }
    if (file)
        fclose(file);
    free(path);
    return fallback;
}

/* Cached files do not count as used, since the kernel drops them to make room. */
static uint64_t room_in_group(const char *folder)
{
    uint64_t limit = read_number(folder, "memory.limit_in_bytes", "", UINT64_MAX);
    uint64_t used = read_number(folder, "memory.stat", "total_rss ", 0);

    limit = read_number(folder, "memory.max", "", limit);
    uint64_t throttled_from = read_number(folder, "memory.high", "", limit);
    limit = MIN(limit, throttled_from);
    used = read_number(folder, "memory.stat", "anon ", used);
    return limit > used ? limit - used : 0;
}

/* A batch system limits the job's group, some way above the process's own. */
static uint64_t room_in_groups_above(const char *root, const char *mount, char *group)
{
    uint64_t least = UINT64_MAX;

    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char *folder = text_format("%s/sys/fs/cgroup%s%s", root, mount, group);
        uint64_t room = folder ? room_in_group(folder) : least;
        least = MIN(least, room);
        free(folder);
    }
    return least;
}

static uint64_t room_in_groups(const char *root)
{
    char *path = text_format("%s/proc/self/cgroup", root), line[PATH_MAX];
    FILE *file = path ? fopen(path, "re") : NULL;
    uint64_t least = UINT64_MAX;

    while (file && fgets(line, sizeof(line), file)) {
        char *version_1 = strstr(line, ":memory:");
        uint64_t room = least;

        if (version_1)
            room = room_in_groups_above(root, "/memory", version_1 + strlen(":memory:"));
        else if (text_starts_with(line, "0::"))
            room = room_in_groups_above(root, "", line + strlen("0::"));
        least = MIN(least, room);
    }
    if (file)
        fclose(file);
    free(path);
    return least;
}

uint64_t memory_limit(const char *root)
{
    uint64_t available = read_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX >> 10) << 10;
    uint64_t least = room_in_groups(root);
    struct rlimit limit;

    if (getrlimit(RLIMIT_AS, &limit) == 0)
        least = MIN(least, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        least = MIN(least, limit.rlim_cur);
    return MIN(least, available);
}
