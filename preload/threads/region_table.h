/* One thread's regions by name. It needs the thread's lock. A zeroed table is empty, and only the
 * pages that it fills are ever touched. */
#pragma once

#include <string.h>

#include "common/ledger/ledger.h"

struct region_name {
    const char *text; /* not terminated */
    size_t length;
};

struct cpu_times {
    int64_t own_ns, others_ns, others_user_ns;
    int64_t explained_ns; /* of workers, and no part of others_ns */
    int64_t children_ns;  /* of the child processes that were waited for */
};

/* That a region hands work to threads which are not known to work for it. */
struct busy_evidence {
    uint64_t next_probe_ns; /* monotonic */
    struct cpu_times sum;
    bool has_told_of_children;
};

struct region {
    uint64_t hash;
    struct region_name name;     /* borrowed from one of the rows */
    uint32_t number;             /* unique on its thread */
    struct ledger_row *open_row; /* of the outermost call of this name that is under way */
    /* The row of its last call, and the path that was open around it. */
    struct ledger_row *last_row, *last_parent;
    struct busy_evidence others;
};

enum { REGION_GUESSES = 251 };

struct region_table {
    uint32_t count;
    /* By the address at which a name was last passed. Only a guess, as programs reuse buffers. */
    struct region *guesses[REGION_GUESSES];
    struct region regions[REGIONS_PER_THREAD_MAX];
    uint32_t slots[2 * REGIONS_PER_THREAD_MAX]; /* 1 + an index into regions, or 0 */
};

static inline bool region_names_equal(struct region_name a, struct region_name b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static inline struct region **region_table_guess(struct region_table *table, const char *text)
{
    return &table->guesses[(uint32_t)(uintptr_t)text % REGION_GUESSES];
}

/* Whether `text`, which ends at a NUL or after `limit` bytes, is the region's name. For a short
 * name this loop is cheaper than measuring and comparing with libc. `region` may be NULL. */
static inline bool region_is_named(const struct region *region, const char *text, size_t limit)
{
    if (!region || !text || limit < region->name.length)
        return false;
    size_t length = region->name.length;
    for (size_t i = 0; i < length; i++) {
        if (text[i] != region->name.text[i])
            return false;
    }
    return limit == length || !text[length];
}

uint64_t region_name_hash(struct region_name name);

/* NULL if the name is unknown. */
struct region *region_table_find(struct region_table *table, struct region_name name,
                                 uint64_t hash);

/* The table must not be full, and the name's text must outlive it. */
struct region *region_table_add(struct region_table *table, struct region_name name, uint64_t hash);
