/* The FLOPs of a run over its course, in steps of equal length. Whatever a process has done since
 * the last sample is spread over the time in which it did that, so the steps of a curve add up to
 * its FLOPs. Not thread-safe. */
#pragma once

#include "common/run/passes.h"

enum { TIMELINE_REGIONS_MAX = 32, TIMELINE_RANKS_MAX = 64, TIMELINE_STEPS_MAX = 256 };

struct timeline_curve {
    double from_s, to_s; /* of its first and last work; they shorten the steps that hold them */
    double *flops;       /* for each step from the run's start */
    size_t count;
};

/* The curves of all ranks together, or of one. */
struct timeline_curves {
    struct timeline_curve total; /* it counts nested regions once */
    struct timeline_curve regions[TIMELINE_REGIONS_MAX];
};

struct timeline_rank {
    uint32_t rank;
    char *host;
    struct timeline_curves curves;
};

/* A zeroed one is empty. */
struct timeline {
    char *region_names[TIMELINE_REGIONS_MAX]; /* the first regions to do FLOPs */
    size_t region_count;
    struct timeline_curves all;
    struct timeline_rank *ranks; /* of a large job, some at even distances */
    size_t rank_count;
    uint32_t job_ranks; /* how many the job has */
    unsigned halvings;  /* how often it has joined its steps in pairs, to stay small */

    /* What the next sample needs. */
    uint64_t start_ns;
    enum row_kind row_kind;
    void *processes; /* a tsearch tree of what each has been charged with */
    size_t process_count;

    uint64_t sampled_ns, due_ns; /* monotonic; for whoever takes the samples */
};

void timeline_clear(struct timeline *timeline);

double timeline_step_seconds(const struct timeline *timeline);

/* Adds what the rows have gained since the last sample, and reorders them. Their news is at most
 * `delay_s` old, besides the time that the work itself took: what lies before that was a pause.
 * Returns 0 or -ENOMEM. */
int timeline_sample(struct timeline *timeline, struct merged_rows *merged, double delay_s);

/* Borrowed until the next sample; NULL if it has no curves of that rank. */
struct timeline_rank *timeline_find_rank(const struct timeline *timeline, uint32_t rank);
