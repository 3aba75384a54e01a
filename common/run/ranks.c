#include "common/run/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { RANGES_NAMED_MAX = 10 };

static uint32_t list_ranges(const bool *has_reported, uint32_t world_size, char *list)
{
    const char *end = list + MISSING_RANKS_TEXT_SIZE;
    uint32_t missing = 0, named = 0, ranges = 0;

    for (uint32_t first = 0, last = 0; first < world_size; first = last + 1) {
        last = first;
        if (has_reported[first])
            continue;
        while (last + 1 < world_size && !has_reported[last + 1])
            last++;
        missing += last - first + 1;
        if (ranges++ >= RANGES_NAMED_MAX)
            continue;
        list += snprintf(list, (size_t)(end - list), "%s%u", named ? ", " : "", first);
        if (last > first)
            list += snprintf(list, (size_t)(end - list), "-%u", last);
        named = missing;
    }
    if (missing > named)
        list += snprintf(list, (size_t)(end - list), " and %u more", missing - named);
    snprintf(list, (size_t)(end - list), " of %u", world_size);
    return missing;
}

uint32_t run_find_missing_ranks(const struct run *run, char list[MISSING_RANKS_TEXT_SIZE])
{
    uint32_t world_size = 0;

    *list = '\0';
    for (size_t i = 0; i < run->process_count; i++)
        world_size = MAX(world_size, run->processes[i]->info.world_size);
    bool *has_reported = world_size ? calloc(world_size, sizeof(bool)) : NULL;
    if (!has_reported)
        return 0;
    for (size_t i = 0; i < run->process_count; i++) {
        const struct run_process *process = run->processes[i];
        uint32_t rank = (uint32_t)process->info.rank;

        if (process->info.pass == 0 && rank < world_size &&
            !(process->state == PROCESS_RUNNING && run_can_do_without(run, process)))
            has_reported[rank] = true;
    }
    uint32_t missing = list_ranges(has_reported, world_size, list);
    free(has_reported);
    return missing;
}
