#include "common/model/quality.h"

const struct quality_word quality_words[QUALITY_WORD_COUNT] = {
    { QUALITY_TIME_INFLATED, "time-inflated",
      "measuring probably added over 10% to the time, so the rates read low" },
    { QUALITY_FLOPS_MISSING, "flops-missing", "FLOPs were not counted, or too few of them" },
    { QUALITY_BYTES_MISSING, "bytes-missing", "bytes were not counted, or too few of them" },
    { QUALITY_PARTIAL, "partial", "some of the code ran uncounted, so counts are lower bounds" },
    { QUALITY_INCOMPLETE, "incomplete", "part of the work was not measured; see the warnings" },
};
