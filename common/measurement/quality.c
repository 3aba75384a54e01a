#include "common/measurement/quality.h"

const struct quality_word quality_words[QUALITY_WORD_COUNT] = {
    { QUALITY_FLOPS_ESTIMATED, "flops-estimated", "FLOPs are estimated from instruction counts" },
    { QUALITY_BYTES_ESTIMATED, "bytes-estimated",
      "bytes are counted accesses times an estimated width" },
    { QUALITY_FLOPS_RANGE, "flops-range",
      "the counters only bound the FLOPs, so there is no verdict; give --isa and --data-type, or "
      "--merge-runs" },
    { QUALITY_BYTES_RANGE, "bytes-range",
      "the counters only bound the width of an access, so there is no verdict; give one --isa, and "
      "--data-type" },
    { QUALITY_TIME_INFLATED, "time-inflated",
      "measuring probably added over 10% to the time, so the rates read low" },
    { QUALITY_FLOPS_MISSING, "flops-missing", "FLOPs were not counted, or too few of them" },
    { QUALITY_BYTES_MISSING, "bytes-missing", "bytes were not counted, or too few of them" },
    { QUALITY_MULTIPLEXED, "multiplexed",
      "the counters were shared, so counts are scaled up from part of the time" },
    { QUALITY_PARTIAL, "partial",
      "some code or kinds of instruction went uncounted, so counts are lower bounds" },
    { QUALITY_INCOMPLETE, "incomplete", "part of the work was not measured; see the warnings" },
    { QUALITY_SIMULATED, "simulated", "cache traffic comes from a model of this machine's caches" },
    { QUALITY_MISSES_LOW, "misses-low",
      "cache misses leave out prefetches, so the data seems nearer than it is" },
    { QUALITY_FEW_SAMPLES, "few-samples", "too little of the time was sampled to give rates" },
    { QUALITY_APPORTIONED, "apportioned",
      "it holds functions that are called from elsewhere too, whose counts are shared out by the "
      "samples of the stacks" },
};
