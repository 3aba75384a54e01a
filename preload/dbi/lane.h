/* What it takes to follow a thread of a program without regions: its sampler, its accounts and,
 * unless only times are wanted, its engine. A thread that ends leaves its lane to the next new one.
 * So ten thousand short threads cost no more rows or translations than those that run at once. */
#pragma once

#include "preload/dbi/sites/accounts.h"
#include "preload/dbi/sites/sampler.h"
#include "preload/guest.h"

struct lane {
    struct lane *next; /* in the process's list, which only grows */
    _Atomic bool in_use;
    /* Guards the rows, the taking of ticks, the engine's totals and the flushing of its cache. */
    spinlock lock;
    struct engine *engine;
    account_id last_sampled;
    struct sampler sampler;
    struct accounts accounts;
};

/* Both do nothing without a lane. */
static inline void lane_lock(struct lane *lane)
{
    if (lane)
        spinlock_take(&lane->lock);
}

static inline void lane_unlock(struct lane *lane)
{
    if (lane)
        spinlock_release(&lane->lock);
}

/* Under the lock: books the ticks, and what the engine's counters hold. */
void lane_collect(struct lane *lane);

void lanes_forget_parent(void);
