/* A model of a branch predictor. Like those of today's cores, it learns where a branch goes after
 * each history of earlier branches, and trusts the longest history that it knows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PREDICTOR_TABLES = 4, PREDICTOR_ENTRIES = 1 << 13 };

/* Zeroed at the start. */
struct predictor {
    uint64_t history;
    struct prediction {
        uint16_t tag;
        uint8_t outcome;
        uint8_t confidence;
    } tables[PREDICTOR_TABLES][PREDICTOR_ENTRIES];
};

/* Learns that the branch at `pc` went to `target`, which is 0 if it fell through. Returns whether
 * it had predicted that. */
bool predictor_was_right(struct predictor *predictor, uintptr_t pc, uintptr_t target);
