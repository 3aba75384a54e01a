#include "preload/dbi/counters.h"

#include <stdatomic.h>
#include <string.h>

void counters_place_tables(struct counters *counters, struct table_space *space)
{
    counters->scale = space->scale;
    counters->charges = table_space_take(space, CHARGE_CAPACITY * sizeof(struct charge));
    counters->prices = table_space_take(space, COUNTER_CAPACITY * sizeof(charge_id));
    counters->collected = table_space_take(space, COUNTER_CAPACITY * sizeof(uint64_t));
    counters->values = table_space_take(space, COUNTER_CAPACITY * sizeof(uint64_t));
    counters->cards = table_space_take(space, COUNTER_CAPACITY / COUNTERS_PER_CARD);
}

void counters_reset(struct counters *counters)
{
    counters->resets++;
    if (counters->accounts) {
        counters_collect(counters);
        memset(counters->values, 0, counters->count * sizeof(uint64_t));
        memset(counters->collected, 0, counters->count * sizeof(uint64_t));
    } else {
        counters_harvest(counters);
    }
    counters->count = 0;
    counters->cost_count = counters->charge_count = 1;
    memset(counters->buckets, 0, sizeof(counters->buckets));
    counters->resets++;
}

bool counters_have_room(const struct counters *counters, uint32_t needed)
{
    return counters->count + needed <= COUNTER_CAPACITY * counters->scale &&
           counters->cost_count + needed <= COST_CAPACITY &&
           counters->charge_count + 4 * needed <= CHARGE_CAPACITY * counters->scale;
}

/* Index 0 is no cost at all. */
static uint16_t intern(struct counters *counters, const struct cost *cost)
{
    uint32_t hash = 0, any = 0;

    for (size_t i = 0; i < COST_EVENT_COUNT; i++) {
        hash = hash * 31 + cost->events[i];
        any |= cost->events[i];
    }
    if (!any)
        return 0;
    uint16_t *bucket = &counters->buckets[(hash * 0x9e3779b1U >> 16) % COST_BUCKETS];
    for (uint16_t id = *bucket; id; id = counters->costs[id].next) {
        if (memcmp(&counters->costs[id].cost, cost, sizeof(*cost)) == 0)
            return id;
    }
    uint16_t id = (uint16_t)counters->cost_count++;
    counters->costs[id].cost = *cost;
    counters->costs[id].next = *bucket;
    return *bucket = id;
}

charge_id counters_add_charge(struct counters *counters, charge_id earlier, account_id account,
                              const struct cost *cost, uint32_t overhead_ps)
{
    struct charge charge = { intern(counters, cost), account, overhead_ps, earlier };

    if (!charge.cost && !overhead_ps)
        return earlier;
    counters->charges[counters->charge_count] = charge;
    return counters->charge_count++;
}

uint32_t counters_add(struct counters *counters, charge_id price)
{
    uint32_t index = atomic_load_explicit(&counters->count, memory_order_relaxed);

    counters->prices[index] = price;
    atomic_store_explicit(&counters->count, index + 1, memory_order_release);
    return index;
}

static void add_cost(struct reading *restrict reading, const struct cost *restrict cost,
                     uint64_t times)
{
    /* Few executions, as in a short region, fit the cheap multiplication that SSE2 has. */
    if (times <= UINT32_MAX) {
        for (size_t i = 0; i < COST_EVENT_COUNT; i++)
            reading->events[i] += (uint64_t)(uint32_t)times * cost->events[i];
        return;
    }
    for (size_t i = 0; i < COST_EVENT_COUNT; i++)
        reading->events[i] += times * cost->events[i];
}

static void add_charge(const struct counters *counters, const struct charge *charge, uint64_t times,
                       struct reading *reading)
{
    add_cost(reading, &counters->costs[charge->cost].cost, times);
    reading->overhead_ps += times * charge->overhead_ps;
}

void counters_charge(struct counters *counters, charge_id price, uint64_t times)
{
    for (; price != NO_CHARGE; price = counters->charges[price].earlier) {
        const struct charge *charge = &counters->charges[price];
        struct ledger_row *row =
            counters->accounts ? accounts_row(counters->accounts, charge->account) : NULL;

        add_charge(counters, charge, times, &counters->totals);
        if (!row)
            continue;
        ledger_entry_begin_change(&row->entry);
        add_charge(counters, charge, times, &row->totals);
        ledger_entry_end_change(&row->entry);
    }
}

void counters_collect(struct counters *counters)
{
    for (uint32_t i = 0, count = counters->count; i < count; i++) {
        uint64_t value = __atomic_load_n(&counters->values[i], __ATOMIC_RELAXED);

        if (value == counters->collected[i])
            continue;
        counters_charge(counters, counters->prices[i], value - counters->collected[i]);
        counters->collected[i] = value;
    }
}

/* Without accounts, a price is a single charge. */
static void add_counter(const struct counters *counters, uint32_t index, uint64_t value,
                        struct reading *reading)
{
    add_charge(counters, &counters->charges[counters->prices[index]], value, reading);
}

static void harvest_card(struct counters *counters, uint32_t card)
{
    counters->cards[card] = 0;
    for (uint32_t i = card * COUNTERS_PER_CARD; i < (card + 1) * COUNTERS_PER_CARD; i++) {
        uint64_t value = counters->values[i];

        if (!value)
            continue;
        /* In this order, a peek cannot see the value twice. */
        counters->values[i] = 0;
        atomic_signal_fence(memory_order_release);
        add_counter(counters, i, value, &counters->totals);
    }
}

void counters_harvest(struct counters *counters)
{
    uint32_t count = counters->count;

    for (uint32_t card = 0; card * COUNTERS_PER_CARD < count; card += sizeof(uint64_t)) {
        uint64_t eight_cards;

        memcpy(&eight_cards, counters->cards + card, sizeof(eight_cards));
        for (; eight_cards; eight_cards &= eight_cards - 1)
            harvest_card(counters, card + (uint32_t)__builtin_ctzll(eight_cards) / 8);
    }
}

void counters_peek(const struct counters *counters, struct reading *reading)
{
    uint32_t resets = counters->resets;

    *reading = counters->totals;
    atomic_thread_fence(memory_order_acquire);
    for (uint32_t i = 0; i < counters->count; i++) {
        uint64_t value = __atomic_load_n(&counters->values[i], __ATOMIC_RELAXED);

        if (value)
            add_counter(counters, i, value, reading);
    }
    /* A reset gives the counters other costs. */
    if (resets % 2 || resets != counters->resets)
        *reading = counters->totals;
}
