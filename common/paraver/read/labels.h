/* The files that name what a trace numbers: .pcf for event types, and .row for threads. */
#pragma once

#include "common/paraver/read/counters.h"

enum { PRV_TYPE_SLOTS = 1024, PRV_SET_CHANGE = PRV_COUNTER_COUNT };

/* The event types that matter, as a hash table that is never full. */
struct prv_event_types {
    struct prv_type_slot {
        uint32_t type; /* 0 in a free slot */
        int32_t meaning;
    } slots[PRV_TYPE_SLOTS];
    size_t count;
    uint64_t named_counters; /* those that the .pcf declares */
};

/* The type's slot, or the free one where it would go. */
static inline size_t prv_type_slot(const struct prv_event_types *types, uint64_t type)
{
    size_t slot = ((uint32_t)type * 0x9e3779b1U) >> 22;

    while (types->slots[slot].type != type && types->slots[slot].type)
        slot = (slot + 1) % PRV_TYPE_SLOTS;
    return slot;
}

/* A counter, PRV_SET_CHANGE or PRV_NO_COUNTER. */
static inline int prv_type_meaning(const struct prv_event_types *types, uint64_t type)
{
    return types->slots[prv_type_slot(types, type)].meaning;
}

/* Returns 0 or -errno, with a message. */
int prv_pcf_read(const char *path, struct prv_event_types *types, struct prv_messages *messages);

/* Names the trace's threads. The file is optional, so a fault in it is only a warning. */
void prv_row_read(const char *path, struct prv_trace *trace, struct prv_messages *messages);
