/* The words that say how far a point's numbers can be trusted. */
#pragma once

#include <stddef.h>

enum quality {
    QUALITY_FLOPS_ESTIMATED = 1 << 0,
    QUALITY_BYTES_ESTIMATED = 1 << 1,
    QUALITY_TIME_INFLATED = 1 << 2,
    QUALITY_FLOPS_MISSING = 1 << 3,
    QUALITY_BYTES_MISSING = 1 << 4,
    QUALITY_MULTIPLEXED = 1 << 5,
    QUALITY_PARTIAL = 1 << 6,
    QUALITY_INCOMPLETE = 1 << 7,
    QUALITY_SIMULATED = 1 << 8,
    QUALITY_FEW_SAMPLES = 1 << 9,
    QUALITY_FLOPS_RANGE = 1 << 10,
    QUALITY_BYTES_RANGE = 1 << 11,
    QUALITY_MISSES_LOW = 1 << 12,
    QUALITY_APPORTIONED = 1 << 13,
};

struct quality_word {
    enum quality flag;
    const char *word;
    const char *meaning;
};

enum { QUALITY_WORD_COUNT = 14 };
extern const struct quality_word quality_words[QUALITY_WORD_COUNT];

/* A sum counts as apportioned if more than this share of it is. */
#define APPORTIONED_SHARE_NOTABLE 0.02
