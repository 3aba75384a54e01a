/* A thread's counters. Translated code bumps one on each way out of a fragment, and each has the
 * fixed price of the path that leads there. They only rise. Collecting what they have gained
 * charges it to the totals, and to the rows of its sites on the thread's present path of regions.
 */
#pragma once

#include "common/measurement/evidence.h"
#include "preload/engine/events.h"
#include "preload/engine/tables.h"
#include "preload/ledger/rows.h"

/* At scale 1. */
enum { COUNTER_CAPACITY = 1 << 16, CHARGE_CAPACITY = 1 << 17, TALLY_CAPACITY = 1 << 17 };
enum { COUNTERS_PER_DIRTY_FLAG = 16, COST_CAPACITY = 1 << 16, COST_BUCKETS = 1 << 12 };

/* The price of a path is a chain of charges, one for each stretch of it at one site. */
typedef uint32_t charge_id;
enum { NO_CHARGE = 0 };

/* The operations of a path are a chain too, with a link for each kind at each site. Only counters
 * have one, so the part of a path that a signal cuts off has FLOPs and bytes, but no operations. */
typedef uint32_t tally_id;
enum { NO_TALLY = 0 };

struct operation_tally {
    tally_id earlier : 24;
    uint32_t operation : 8;
    site_id code_site;
    uint16_t count;
};

struct counters {
    struct reading totals;    /* the events and overhead that have been collected */
    struct row_table *rows;   /* borrowed */
    _Atomic uint32_t slot_ps; /* the time of a unit of overhead, at present */
    _Atomic uint32_t count;
    uint32_t cost_count, charge_count, tally_count, scale;

    /* A dirty flag stands for sixteen counters, and code sets it before it bumps one of them. So a
     * region's begin or end reads the flags, and the counters only of the code that ran. */
    bool has_dirty_flags;
    uint8_t *dirty_flags;
    uint64_t *values, *collected;
    charge_id *prices;
    tally_id *operations;
    struct operation_tally *tallies;

    struct charge {
        uint16_t bytes_loaded, bytes_stored;
        uint16_t cost; /* an index, for its other events; each such cost is kept once */
        site_id code_site;
        uint32_t overhead_slots;
        charge_id earlier;
    } * charges;
    uint16_t buckets[COST_BUCKETS];
    struct {
        struct cost cost;
        uint16_t next;
        uint32_t events; /* a bit for each that is not 0 */
    } costs[COST_CAPACITY];
};

/* What counters_place_tables takes at scale 1. */
#define COUNTER_TABLES_SIZE                                                                        \
    (CHARGE_CAPACITY * sizeof(struct charge) + TALLY_CAPACITY * sizeof(struct operation_tally) +   \
     COUNTER_CAPACITY * sizeof(tally_id) +                                                         \
     COUNTER_CAPACITY * (sizeof(charge_id) + 2 * sizeof(uint64_t)) +                               \
     COUNTER_CAPACITY / COUNTERS_PER_DIRTY_FLAG)

void counters_place_tables(struct counters *counters, struct table_space *space);

/* These five need the lock of the rows. */

/* From any thread, and in a signal handler. */
void counters_collect(struct counters *counters);
/* The same, but it skips those that are not dirty. Only for the counters' own thread, outside
 * translated code. */
void counters_collect_dirty(struct counters *counters);
/* Adds a price that no counter has recorded. */
void counters_charge(struct counters *counters, charge_id price, uint64_t times);
void counters_charge_cost(struct counters *counters, site_id code_site, const struct cost *cost);
/* Collects, then forgets the counters and every charge. Also the way to start with zeroed memory.
 */
void counters_reset(struct counters *counters);

bool counters_have_room(const struct counters *counters, uint32_t needed);

/* Returns `earlier` if there is nothing to add to it. */
charge_id counters_add_charge(struct counters *counters, charge_id earlier, site_id code_site,
                              const struct cost *cost, uint32_t overhead_slots);

/* Returns `earlier` if all are 0. */
tally_id counters_add_tallies(struct counters *counters, tally_id earlier, site_id code_site,
                              const struct operation_counts *operations);

/* Returns the new counter's index. */
uint32_t counters_add(struct counters *counters, charge_id price, tally_id operations);

/* A counter that has no price, for code that counts its entries. It shares a cache line with the
 * counters of that code. */
uint32_t counters_add_countdown(struct counters *counters, uint64_t value);
