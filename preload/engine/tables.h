/* Lays an engine's tables out in its mapping. Their capacities are multiplied by its scale. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table_space {
    unsigned scale;
    uintptr_t next;
};

/* The size is a whole number of pages. */
static inline void *table_space_take(struct table_space *space, size_t size_at_scale_1)
{
    void *table = (void *)space->next;

    space->next += size_at_scale_1 * space->scale;
    return table;
}
