/* One measurement: a kernel, its threads and its data, and the times that it took. */
#pragma once

#include "cli/bench/kernels/kernel.h"

enum { BEST_VISITS = 3, KEPT_VISITS = 32 };

/* A pass goes once over the data. A trial is as many passes as take about 0.1 ms, timed together.
 * A visit is a few trials in a row, of which the fastest counts. A round is the visits until the
 * timing is finished; a suspect one gets further rounds. */
struct timing {
    uint64_t passes;             /* in a trial */
    double pass_s[KEPT_VISITS];  /* of the best visits, the fastest first */
    double clock_hz;             /* the highest reading; 0 if the timer was too coarse */
    double cycle_s[KEPT_VISITS]; /* by the highest readings of the visits, the shortest first */
    uint32_t visits;
    double trial_s, spent_s; /* the last trial, and all visits */
    double lost_share;       /* of the time that a thread was off its CPU, in the best round */
    struct {
        uint32_t visits;
        double spent_s, lost_s;
    } round;
    uint32_t finished_rounds;
    bool finished;
};

/* Of the best visits, as a fraction; NaN after one. */
double timing_spread(const struct timing *timing);

/* The range of the highest quarter of the clock's readings, as a fraction. The best trial ran at
 * about such a clock, but no reading is of the same moment. NaN without readings. */
double timing_clock_error(const struct timing *timing);

struct measurement {
    struct kernel kernel;
    uint32_t operand_bytes;
    size_t function; /* in the program */
    uint32_t threads;
    enum roof_level level;
    uint64_t size_bytes; /* asked for, per thread */
    bool size_is_auto, layout_is_auto, exceeds_caches, is_sweep;
    uint32_t index;   /* its place in a sweep or a mixed series */
    double intensity; /* asked for, in a mixed series */
    uint64_t blocks;  /* in a pass */
    struct timing timing;
    char doubt[DOUBT_SIZE]; /* why it may be wrong, to follow "because"; empty if it is sound */
    bool is_suspect;        /* doubtful, or near enough to that to be timed again */
    bool is_withheld;       /* from the files, as they have a sound result of the same */
};

struct measurements {
    struct measurement *items;
    size_t count;
};

static inline struct measurement *measurements_end(const struct measurements *measurements)
{
    return measurements->items + measurements->count;
}

#define FOR_EACH_MEASUREMENT(name, list)                                                           \
    for (struct measurement * (name) = (list)->items; (name) < measurements_end(list); (name)++)

static inline bool measurement_is_arithmetic(const struct measurement *measurement)
{
    return !measurement->kernel.pattern_count;
}

static inline bool measurement_is_memory(const struct measurement *measurement)
{
    return !measurement->kernel.operation_count;
}

bool measurements_have_doubts(const struct measurements *measurements);

/* Sets `blocks` for the operand's width: the most that fit in size_bytes, or for arithmetic the
 * nearest to `operations_per_pass`; at least one. */
void measurement_fit_blocks(struct measurement *measurement, uint64_t operations_per_pass);

/* Where each stream starts, in bytes before the end of a thread's data; the first is the farthest.
 * Measurements share that end, so what a small one leaves in a cache is evicted before a large one
 * reads it. */
void measurement_place_streams(const struct measurement *measurement, uint64_t back[STREAM_COUNT]);

/* Whether the two would run the same code on the same data. */
bool measurement_is_twin(const struct measurement *a, const struct measurement *b);

/* Whether the two have the same ISA, type and threads. */
bool measurement_shares_roof(const struct measurement *a, const struct measurement *b);

/* Whether they also have the same operation, level and accesses. */
bool measurement_shares_series(const struct measurement *a, const struct measurement *b);

/* Operations per byte, of a mixed measurement. */
double measurement_intensity(const struct measurement *measurement);

/* Per pass and thread. */
uint64_t measurement_operations(const struct measurement *measurement);
uint64_t measurement_bytes(const struct measurement *measurement);
uint64_t measurement_instructions(const struct measurement *measurement);

/* What its rate counts, per pass and thread: bytes for a memory measurement, else operations. */
uint64_t measurement_work(const struct measurement *measurement);

/* Work per second, over all threads. This and the next two need a visit. */
double measurement_rate(const struct measurement *measurement);

/* Per thread; NaN without a clock. */
double measurement_per_cycle(const struct measurement *measurement, uint64_t per_pass);

struct measurement_title {
    char text[48];
};

/* "FMA", "L2 2:1", "DRAM 1:1 in place", "FMA in L1 2:1". */
struct measurement_title measurement_title(const struct measurement *measurement);

/* The measurement as a part of a roof. */
struct measured_rate measurement_for_roof(const struct measurement *measurement);
