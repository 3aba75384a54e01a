/* The words that say how far a point's numbers can be trusted. */
#pragma once

#include <stddef.h>

enum quality {
    QUALITY_TIME_INFLATED = 1 << 0,
    QUALITY_FLOPS_MISSING = 1 << 1,
    QUALITY_BYTES_MISSING = 1 << 2,
    QUALITY_PARTIAL = 1 << 3,
    QUALITY_INCOMPLETE = 1 << 4,
};

struct quality_word {
    enum quality flag;
    const char *word;
    const char *meaning;
};

enum { QUALITY_WORD_COUNT = 5 };
extern const struct quality_word quality_words[QUALITY_WORD_COUNT];
