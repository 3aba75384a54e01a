/* A filter in the form that the queries' inner loops apply. */
#pragma once

#include <string.h>

#include "common/paraver/query/index.h"

/* The bits of a positive float are in its order, and rise with its logarithm: near enough for a
 * grid, and at no cost. */
static inline uint32_t prv_bits_of(float number)
{
    uint32_t bits;

    memcpy(&bits, &number, sizeof(bits));
    return bits;
}

/* A burst's claim to stand for a cell, as one number, so that the best of many is found without a
 * branch. The greater weight wins, then the earlier burst; 0 is no claim. */
static inline uint64_t prv_claim(float weight, uint32_t id)
{
    return (uint64_t)prv_bits_of(weight) << 32 | ~id;
}

/* PRV_NO_BURST for no claim. */
static inline uint32_t prv_claimant(uint64_t claim)
{
    return ~(uint32_t)claim;
}

/* From `least` to `least + span`, in such bits, so that one comparison tests both ends. */
struct prv_bounds {
    uint32_t least, span;
};

struct prv_selection {
    const struct prv_index *index;
    const struct prv_filter *filter;
    struct prv_bounds intensity, gflops; /* inside the index's extent */
    uint32_t least_duration;
    uint32_t flags;
    size_t first_thread, end_thread;
};

struct prv_selection prv_selection_of(const struct prv_index *index,
                                      const struct prv_filter *filter);

/* Burst ids, without `end`. */
struct prv_id_range {
    uint32_t first, end;
};

/* The thread's bursts that start in the filter's time window. */
struct prv_id_range prv_selection_range(const struct prv_selection *selection,
                                        const struct prv_thread *thread);

/* The id of the thread's first burst that starts after that time, or one past its last. */
uint32_t prv_first_start_after(const struct prv_index *index, const struct prv_thread *thread,
                               uint64_t time_ns);

/* Applies all but the time window and the threads. */
static inline bool prv_selection_keeps(const struct prv_selection *selection,
                                       const struct prv_thread *thread, uint32_t id)
{
    const struct prv_index_entry *entry = &selection->index->entries[id];
    uint32_t intensity = prv_bits_of(entry->intensity) - selection->intensity.least;
    uint32_t gflops = prv_bits_of(entry->gflops) - selection->gflops.least;
    uint32_t duration = prv_bits_of(entry->duration_ns);

    if (duration < selection->least_duration || intensity > selection->intensity.span ||
        gflops > selection->gflops.span || (selection->flags & ~entry->flags))
        return false;
    if (__builtin_expect(duration != selection->least_duration && intensity != 0, true))
        return true;
    /* Rounding to float may have made the tie. */
    const struct prv_burst *burst = &thread->bursts[id - thread->first_burst];
    return prv_burst_ns(burst) >= selection->filter->min_duration_ns &&
           prv_burst_intensity(burst) >= selection->filter->min_intensity;
}
