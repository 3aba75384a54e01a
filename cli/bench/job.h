/* One measurement: a kernel, its threads and its data, and the times that it took. */
#pragma once

#include "cli/bench/kernels/kernel.h"

enum { BEST_VISITS = 3 };

/* A visit is a run of samples, of which the fastest counts. */
struct timing {
    uint64_t passes;            /* in a sample */
    double pass_s[BEST_VISITS]; /* of the best visits, the fastest first */
    double clock_hz;            /* 0 if the timer was too coarse */
    uint32_t visits;
    double sample_s, spent_s; /* the last sample, and all visits */
    bool finished;
};

struct job {
    struct kernel kernel;
    uint32_t operand_bytes;
    size_t function; /* in the program */
    uint32_t threads;
    enum roof_level level;
    uint64_t size_bytes; /* asked for, per thread */
    bool size_is_auto, layout_is_auto, exceeds_caches, is_sweep;
    uint32_t point;   /* its place in a sweep or a mixed series */
    double intensity; /* asked for, in a mixed series */
    uint64_t blocks;  /* in a pass */
    struct timing timing;
};

struct jobs {
    struct job *items;
    size_t count;
};

static inline struct job *jobs_end(const struct jobs *jobs)
{
    return jobs->items + jobs->count;
}

static inline bool job_is_arithmetic(const struct job *job)
{
    return !job->kernel.pattern_count;
}

static inline bool job_is_memory(const struct job *job)
{
    return !job->kernel.operation_count;
}

/* Sets `blocks` for the operand's width: the most that fit in size_bytes, or for arithmetic the
 * nearest to `operations_per_pass`; at least one. */
void job_fit_blocks(struct job *job, uint64_t operations_per_pass);

/* Where each stream starts, in bytes before the end of a thread's data; the first is the farthest.
 * Jobs share that end, so what a small one leaves in a cache is evicted before a large one reads
 * it. */
void job_place_streams(const struct job *job, uint64_t back[STREAM_COUNT]);

/* Whether the two would run the same code on the same data. */
bool job_is_twin(const struct job *a, const struct job *b);

/* Whether the two have the same ISA, type and threads. */
bool job_shares_roof(const struct job *a, const struct job *b);

/* Whether they also have the same operation, level and accesses. */
bool job_shares_series(const struct job *a, const struct job *b);

/* Operations per byte, of a mixed job. */
double job_intensity(const struct job *job);

/* Per pass and thread. */
uint64_t job_operations(const struct job *job);
uint64_t job_bytes(const struct job *job);
uint64_t job_instructions(const struct job *job);

/* These need a visit. Rates are over all threads: bytes for a memory job, else operations. */
double job_rate(const struct job *job);
double job_per_cycle(const struct job *job,
                     uint64_t per_pass);  /* per thread; NaN without a clock */
double job_spread(const struct job *job); /* of the best visits, as a fraction; NaN after one */

#define NOISY_SPREAD 0.05

static inline bool job_is_noisy(const struct job *job)
{
    return job_spread(job) > NOISY_SPREAD;
}

struct job_title {
    char text[48];
};

/* "FMA", "L2 2:1", "DRAM 1:1 in place", "FMA in L1 2:1". */
struct job_title job_title(const struct job *job);

/* The measurement as a part of a roof. */
struct roof_sample job_sample(const struct job *job);
