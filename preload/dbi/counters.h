/* A thread's counters. Translated code bumps one on each way out of a fragment, and each has the
 * fixed cost of the path that leads there. Only the thread itself changes them. */
#pragma once

#include "preload/dbi/cost.h"

enum {
    COUNTER_CAPACITY = 1 << 17,
    COUNTERS_PER_CARD = 16,
    COST_CAPACITY = 1 << 16,
    COST_BUCKETS = 1 << 12,
};

/* Costs are kept once each, and known by their index. */
typedef uint32_t cost_id;
enum { NO_COST = 0 };

struct counters {
    struct reading totals; /* the events and overhead that have been harvested */
    uint32_t count;
    uint32_t cost_count;
    _Atomic uint32_t resets; /* odd during one */

    /* Code sets a card before it bumps one of the card's counters. So a harvest reads a byte for
     * sixteen counters, and the counters only of the code that ran. */
    _Alignas(64) uint8_t cards[COUNTER_CAPACITY / COUNTERS_PER_CARD];
    uint64_t values[COUNTER_CAPACITY];
    struct {
        cost_id cost;
        uint32_t overhead_ps;
    } prices[COUNTER_CAPACITY];

    cost_id buckets[COST_BUCKETS];
    struct {
        struct cost cost;
        cost_id next;
    } costs[COST_CAPACITY];
};

/* Harvests, then forgets every counter and cost. Also the way to start with zeroed memory. */
void counters_reset(struct counters *counters);

bool counters_have_room(const struct counters *counters, uint32_t needed);

cost_id counters_intern(struct counters *counters, const struct cost *cost);

/* Returns the new counter's index. */
uint32_t counters_add(struct counters *counters, cost_id cost, uint32_t overhead_ps);

/* Adds a cost that no counter has recorded. */
void counters_charge(struct counters *counters, cost_id cost, uint64_t times);

/* Moves what the counters hold into the totals. */
void counters_harvest(struct counters *counters);

/* From another thread: the totals and what the counters hold. May be too low, never too high. */
void counters_peek(const struct counters *counters, struct reading *reading);
