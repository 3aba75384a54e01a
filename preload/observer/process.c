/* What the observers of a process have in common. */
#include <errno.h>
#include <sys/param.h>

#include "common/machine/machine.h"
#include "preload/observer/sharing.h"
#include "preload/observer/state.h"

uint64_t observer_cache_bytes[PRIVATE_LEVELS + 1];

static _Atomic unsigned observer_count;

int observers_start(void)
{
    struct machine machine;
    size_t levels = 0;

    if (!observer_cache_bytes[0]) {
        machine_detect("", &machine);
        while (levels < machine.level_count && machine.levels[levels].name[0] == 'L')
            levels++;
        if (levels < PRIVATE_LEVELS)
            return -ENODATA;
        for (size_t level = 0; level <= PRIVATE_LEVELS; level++)
            observer_cache_bytes[level] = machine.levels[MIN(level, levels - 1)].size_bytes;
    }
    schedule_start();
    return 0;
}

void observers_forget_parent(void)
{
    observer_count = 0;
    sharing_forget_parent();
}

bool observer_has_company(void)
{
    return observer_count > 1;
}

unsigned observers_count(void)
{
    return observer_count;
}

unsigned observers_add_one(void)
{
    return observer_count++;
}
