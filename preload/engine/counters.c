#include "preload/engine/counters.h"

#include "preload/engine/cache_model.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

void counters_place_tables(struct counters *counters, struct table_space *space)
{
    counters->scale = space->scale;
    counters->charges = table_space_take(space, CHARGE_CAPACITY * sizeof(struct charge));
    counters->tallies = table_space_take(space, TALLY_CAPACITY * sizeof(struct operation_tally));
    counters->operations = table_space_take(space, COUNTER_CAPACITY * sizeof(tally_id));
    counters->prices = table_space_take(space, COUNTER_CAPACITY * sizeof(charge_id));
    counters->collected = table_space_take(space, COUNTER_CAPACITY * sizeof(uint64_t));
    counters->values = table_space_take(space, COUNTER_CAPACITY * sizeof(uint64_t));
    counters->dirty_flags = table_space_take(space, COUNTER_CAPACITY / COUNTERS_PER_DIRTY_FLAG);
}

void counters_reset(struct counters *counters)
{
    counters_collect(counters);
    memset(counters->values, 0, counters->count * sizeof(uint64_t));
    memset(counters->collected, 0, counters->count * sizeof(uint64_t));
    memset(counters->dirty_flags, 0, howmany(counters->count, COUNTERS_PER_DIRTY_FLAG));
    counters->count = 0;
    counters->cost_count = counters->charge_count = counters->tally_count = 1;
    memset(counters->buckets, 0, sizeof(counters->buckets));
}

bool counters_have_room(const struct counters *counters, uint32_t needed)
{
    return counters->count + needed <= COUNTER_CAPACITY * counters->scale &&
           counters->cost_count + needed <= COST_CAPACITY &&
           counters->tally_count + needed * CLASS_COUNT <= TALLY_CAPACITY * counters->scale &&
           counters->charge_count + 4 * needed <= CHARGE_CAPACITY * counters->scale;
}

static uint16_t intern(struct counters *counters, const struct cost *cost)
{
    uint32_t hash = 0, events = 0;

    for (size_t i = 0; i < COST_EVENT_COUNT; i++) {
        hash = hash * 31 + cost->events[i];
        events |= (uint32_t)(cost->events[i] != 0) << i;
    }
    uint16_t *bucket = &counters->buckets[(hash * 0x9e3779b1U >> 16) % COST_BUCKETS];
    for (uint16_t id = *bucket; id; id = counters->costs[id].next) {
        if (memcmp(&counters->costs[id].cost, cost, sizeof(*cost)) == 0)
            return id;
    }
    uint16_t id = (uint16_t)counters->cost_count++;
    counters->costs[id].cost = *cost;
    counters->costs[id].events = events;
    counters->costs[id].next = *bucket;
    *bucket = id;
    return id;
}

/* 0 for the many paths that cost nothing but bytes. */
static uint16_t cost_besides_bytes(struct counters *counters, const struct cost *cost)
{
    unsigned any = cost->events[COST_UNPRICED] | cost->events[COST_FUSED_FLOPS];

    for (size_t event = 0; event <= COST_FLOPS_X87; event++)
        any |= cost->events[event];
    if (!any)
        return 0;
    struct cost rest = *cost;
    rest.events[COST_BYTES_LOADED] = rest.events[COST_BYTES_STORED] = 0;
    return intern(counters, &rest);
}

charge_id counters_add_charge(struct counters *counters, charge_id earlier, site_id code_site,
                              const struct cost *cost, uint32_t overhead_slots)
{
    const struct charge charge = { .bytes_loaded = cost->events[COST_BYTES_LOADED],
                                   .bytes_stored = cost->events[COST_BYTES_STORED],
                                   .cost = cost_besides_bytes(counters, cost),
                                   .code_site = code_site,
                                   .overhead_slots = overhead_slots,
                                   .earlier = earlier };

    if (!charge.bytes_loaded && !charge.bytes_stored && !charge.cost && !overhead_slots)
        return earlier;
    counters->charges[counters->charge_count] = charge;
    return counters->charge_count++;
}

tally_id counters_add_tallies(struct counters *counters, tally_id earlier, site_id code_site,
                              const struct operation_counts *operations)
{
    for (uint64_t present = operations->present; present; present &= present - 1) {
        unsigned operation = (unsigned)__builtin_ctzll(present);

        counters->tallies[counters->tally_count] =
            (struct operation_tally){ earlier, operation, code_site,
                                      operations->counts[operation] };
        earlier = counters->tally_count++;
    }
    return earlier;
}

uint32_t counters_add(struct counters *counters, charge_id price, tally_id operations)
{
    uint32_t index = atomic_load_explicit(&counters->count, memory_order_relaxed);

    counters->prices[index] = price;
    counters->operations[index] = operations;
    atomic_store_explicit(&counters->count, index + 1, memory_order_release);
    return index;
}

uint32_t counters_add_countdown(struct counters *counters, uint64_t value)
{
    counters->values[counters->count] = value;
    return counters_add(counters, NO_CHARGE, NO_TALLY);
}

static void add_charge(const struct counters *counters, const struct charge *charge, uint64_t times,
                       struct reading *reading)
{
    const struct cost *cost = &counters->costs[charge->cost].cost;

    for (uint32_t events = counters->costs[charge->cost].events; events; events &= events - 1) {
        int event = __builtin_ctz(events);

        reading->events[event] += times * cost->events[event];
    }
    reading->events[COST_BYTES_LOADED] += times * charge->bytes_loaded;
    reading->events[COST_BYTES_STORED] += times * charge->bytes_stored;
    reading->overhead_ps += times * charge->overhead_slots * counters->slot_ps;
}

void counters_charge(struct counters *counters, charge_id price, uint64_t times)
{
    for (; price != NO_CHARGE; price = counters->charges[price].earlier) {
        const struct charge *charge = &counters->charges[price];
        struct ledger_row *row = rows_at_site(counters->rows, charge->code_site);

        add_charge(counters, charge, times, &counters->totals);
        if (!row)
            continue;
        ledger_entry_begin_change(&row->entry);
        add_charge(counters, charge, times, &row->totals);
        ledger_entry_end_change(&row->entry);
    }
}

void counters_charge_cost(struct counters *counters, site_id code_site, const struct cost *cost)
{
    struct ledger_row *row = rows_at_site(counters->rows, code_site);

    for (size_t event = 0; event < COST_EVENT_COUNT; event++)
        counters->totals.events[event] += cost->events[event];
    if (!row)
        return;
    ledger_entry_begin_change(&row->entry);
    for (size_t event = 0; event < COST_EVENT_COUNT; event++)
        row->totals.events[event] += cost->events[event];
    ledger_entry_end_change(&row->entry);
}

static void charge_operations(struct counters *counters, tally_id id, uint64_t times)
{
    const struct operation_tally *tallies = counters->tallies;

    while (id != NO_TALLY) {
        site_id code_site = tallies[id].code_site;
        struct ledger_row *row = rows_at_site(counters->rows, code_site);

        if (row)
            ledger_entry_begin_change(&row->entry);
        for (; id != NO_TALLY && tallies[id].code_site == code_site; id = tallies[id].earlier) {
            uint64_t count = times * tallies[id].count;

            if (row)
                row->operations[tallies[id].operation] += count;
            if (tallies[id].operation == CLASS_STREAMED_BYTE)
                simulation_add_streamed(count, &counters->totals, row ? &row->totals : NULL);
        }
        if (row)
            ledger_entry_end_change(&row->entry);
    }
}

/* Not inlined, so that the search for such counters keeps its registers. */
__attribute__((noinline)) static void collect_one(struct counters *counters, uint32_t index,
                                                  uint64_t value)
{
    uint64_t times = value - counters->collected[index];

    counters->collected[index] = value;
    counters_charge(counters, counters->prices[index], times);
    charge_operations(counters, counters->operations[index], times);
}

static void collect_range(struct counters *counters, uint32_t first, uint32_t end)
{
    const uint64_t *values = counters->values, *collected = counters->collected;

    for (size_t i = first; i < end; i++) {
        uint64_t value = __atomic_load_n(&values[i], __ATOMIC_RELAXED);

        if (value != collected[i])
            collect_one(counters, (uint32_t)i, value);
    }
}

/* The dirty flags stay as they are: the thread may be between setting one and bumping its counter.
 */
void counters_collect(struct counters *counters)
{
    collect_range(counters, 0, counters->count);
}

void counters_collect_dirty(struct counters *counters)
{
    uint32_t count = counters->count;

    if (!counters->has_dirty_flags) {
        counters_collect(counters);
        return;
    }
    for (uint32_t first = 0; first * COUNTERS_PER_DIRTY_FLAG < count; first += sizeof(uint64_t)) {
        uint64_t eight_flags;

        memcpy(&eight_flags, counters->dirty_flags + first, sizeof(eight_flags));
        for (; eight_flags; eight_flags &= eight_flags - 1) {
            uint32_t flag = first + (uint32_t)__builtin_ctzll(eight_flags) / 8;

            counters->dirty_flags[flag] = 0;
            collect_range(counters, flag * COUNTERS_PER_DIRTY_FLAG,
                          MIN((flag + 1) * COUNTERS_PER_DIRTY_FLAG, count));
        }
    }
}
