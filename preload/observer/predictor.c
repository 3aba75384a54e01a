#include "preload/observer/predictor.h"

#include <stddef.h>

enum { CONFIDENCE_MAX = 3 };

static const uint64_t history_masks[PREDICTOR_TABLES] = { 0, 0xff, 0xffffff, UINT64_MAX };

static uint64_t scatter(uint64_t number)
{
    number *= UINT64_C(0x9e3779b97f4a7c15);
    return (number ^ number >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

static void learn(struct prediction *entry, uint8_t outcome)
{
    if (entry->outcome == outcome)
        entry->confidence += entry->confidence < CONFIDENCE_MAX;
    else if (entry->confidence > 0)
        entry->confidence--;
    else
        entry->outcome = outcome;
}

/* An entry that has been right gives way only after some attempts. */
static void claim(struct prediction *entry, uint16_t tag, uint8_t outcome)
{
    if (entry->confidence > 0)
        entry->confidence--;
    else
        *entry = (struct prediction){ tag, outcome, 0 };
}

bool predictor_was_right(struct predictor *predictor, uintptr_t pc, uintptr_t target)
{
    uint8_t outcome = target ? (uint8_t)(scatter(target) >> 56) | 1 : 0;
    struct prediction *entries[PREDICTOR_TABLES];
    uint16_t tags[PREDICTOR_TABLES];
    size_t longest = 0, trusted = 0;

    for (size_t table = 0; table < PREDICTOR_TABLES; table++) {
        uint64_t hash = scatter(scatter(predictor->history & history_masks[table]) + pc);

        entries[table] = &predictor->tables[table][(hash >> 48) % PREDICTOR_ENTRIES];
        tags[table] = (uint16_t)(hash >> 32);
        if (entries[table]->tag != tags[table])
            continue;
        longest = table;
        /* A new entry may only have seen noise. */
        if (entries[table]->confidence > 0)
            trusted = table;
    }
    bool was_right = entries[trusted]->outcome == outcome;
    bool longest_was_wrong = entries[longest]->outcome != outcome;

    learn(entries[longest], outcome);
    if (trusted != longest)
        learn(entries[trusted], outcome);
    if (!was_right && longest_was_wrong && longest + 1 < PREDICTOR_TABLES)
        claim(entries[longest + 1], tags[longest + 1], outcome);
    predictor->history = predictor->history << 1 ^ (outcome & 0x0f);
    return was_right;
}
