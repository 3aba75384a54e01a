#include "preload/dbi/counters.h"

#include <stdatomic.h>
#include <string.h>

void counters_reset(struct counters *counters)
{
    counters->resets++;
    counters_harvest(counters);
    counters->count = 0;
    counters->cost_count = NO_COST + 1;
    memset(counters->buckets, 0, sizeof(counters->buckets));
    counters->resets++;
}

bool counters_have_room(const struct counters *counters, uint32_t needed)
{
    return counters->count + needed <= COUNTER_CAPACITY &&
           counters->cost_count + needed <= COST_CAPACITY;
}

cost_id counters_intern(struct counters *counters, const struct cost *cost)
{
    uint32_t hash = 0, any = 0;

    for (size_t i = 0; i < COST_EVENT_COUNT; i++) {
        hash = hash * 31 + cost->events[i];
        any |= cost->events[i];
    }
    if (!any)
        return NO_COST;
    cost_id *bucket = &counters->buckets[(hash * 0x9e3779b1U >> 16) % COST_BUCKETS];
    for (cost_id id = *bucket; id != NO_COST; id = counters->costs[id].next) {
        if (memcmp(&counters->costs[id].cost, cost, sizeof(*cost)) == 0)
            return id;
    }
    cost_id id = counters->cost_count++;
    counters->costs[id].cost = *cost;
    counters->costs[id].next = *bucket;
    return *bucket = id;
}

uint32_t counters_add(struct counters *counters, cost_id cost, uint32_t overhead_ps)
{
    counters->prices[counters->count].cost = cost;
    counters->prices[counters->count].overhead_ps = overhead_ps;
    return counters->count++;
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

void counters_charge(struct counters *counters, cost_id cost, uint64_t times)
{
    add_cost(&counters->totals, &counters->costs[cost].cost, times);
}

static void add_counter(const struct counters *counters, uint32_t index, uint64_t value,
                        struct reading *reading)
{
    add_cost(reading, &counters->costs[counters->prices[index].cost].cost, value);
    reading->overhead_ps += value * counters->prices[index].overhead_ps;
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
    for (uint32_t card = 0; card * COUNTERS_PER_CARD < counters->count; card += sizeof(uint64_t)) {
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
