/* A thread's counters. Translated code bumps one on each way out of a fragment, and each has the
 * fixed price of the path that leads there. Only the thread itself changes them.
 *
 * For regions, the thread harvests them at each begin and end. A thread that is followed whole has
 * accounts: then the counters only rise, and any thread collects what they have gained. */
#pragma once

#include "preload/dbi/cost.h"
#include "preload/dbi/sites/accounts.h"
#include "preload/dbi/tables.h"

enum { COUNTER_CAPACITY = 1 << 16, CHARGE_CAPACITY = 1 << 17 }; /* at scale 1 */
enum { COUNTERS_PER_CARD = 16, COST_CAPACITY = 1 << 16, COST_BUCKETS = 1 << 12 };

/* The price of a path is a chain of charges, one for each stretch of it at one site. */
typedef uint32_t charge_id;
enum { NO_CHARGE = 0 };

struct counters {
    struct reading totals;     /* the events and overhead that have been harvested or collected */
    struct accounts *accounts; /* borrowed; NULL for regions */
    _Atomic uint32_t count;
    uint32_t cost_count, charge_count, scale;
    _Atomic uint32_t resets; /* odd during one */

    /* For regions, code sets a card before it bumps one of the card's counters. So a harvest reads
     * a byte for sixteen counters, and the counters only of the code that ran. */
    uint8_t *cards;
    uint64_t *values, *collected;
    charge_id *prices;

    struct charge {
        uint16_t cost; /* an index; each cost is kept once */
        account_id account;
        uint32_t overhead_ps;
        charge_id earlier;
    } * charges;
    uint16_t buckets[COST_BUCKETS];
    struct {
        struct cost cost;
        uint16_t next;
    } costs[COST_CAPACITY];
};

/* What counters_place_tables takes at scale 1. */
#define COUNTER_TABLES_SIZE                                                                        \
    (CHARGE_CAPACITY * sizeof(struct charge) +                                                     \
     COUNTER_CAPACITY * (sizeof(charge_id) + 2 * sizeof(uint64_t)) +                               \
     COUNTER_CAPACITY / COUNTERS_PER_CARD)

void counters_place_tables(struct counters *counters, struct table_space *space);

/* With accounts, these three need the lane's lock. */

/* Takes in what the counters hold, then forgets them and every charge. Also the way to start with
 * zeroed memory. */
void counters_reset(struct counters *counters);
/* Adds a price that no counter has recorded. */
void counters_charge(struct counters *counters, charge_id price, uint64_t times);
void counters_collect(struct counters *counters);

bool counters_have_room(const struct counters *counters, uint32_t needed);

/* Returns `earlier` if there is nothing to add to it. */
charge_id counters_add_charge(struct counters *counters, charge_id earlier, account_id account,
                              const struct cost *cost, uint32_t overhead_ps);

/* Returns the new counter's index. */
uint32_t counters_add(struct counters *counters, charge_id price);

/* For regions: moves what the counters hold into the totals. */
void counters_harvest(struct counters *counters);

/* For regions, from another thread: the totals and what the counters hold. May be too low, never
 * too high. */
void counters_peek(const struct counters *counters, struct reading *reading);
