/* A filter in the form that the queries' inner loops apply. */
#pragma once

#include "common/paraver/view/view.h"

struct prv_selection {
    const struct prv_view *view;
    const struct prv_filter *filter;
    float least_intensity, most_intensity, least_gflops, most_gflops, least_duration_ns;
    uint32_t flags;
    size_t first_thread, end_thread;
};

struct prv_selection prv_selection_of(const struct prv_view *view, const struct prv_filter *filter);

/* Burst ids, without `end`. */
struct prv_id_range {
    uint32_t first, end;
};

/* The thread's bursts that start in the filter's time window. */
struct prv_id_range prv_selection_range(const struct prv_selection *selection,
                                        const struct prv_thread *thread);

/* The id of the thread's first burst that starts after that time, or one past its last. */
uint32_t prv_first_start_after(const struct prv_view *view, const struct prv_thread *thread,
                               uint64_t time_ns);

/* Applies all but the time window and the threads. */
static inline bool prv_selection_keeps(const struct prv_selection *selection,
                                       const struct prv_thread *thread, uint32_t id)
{
    const struct prv_spot *spot = &selection->view->spots[id];

    /* One branch for all the tests, since each is as good as random. */
    if (!(((spot->flags & selection->flags) == selection->flags) &
          (spot->duration_ns >= selection->least_duration_ns) &
          (spot->intensity >= selection->least_intensity) &
          (spot->intensity <= selection->most_intensity) &
          (spot->gflops >= selection->least_gflops) & (spot->gflops <= selection->most_gflops)))
        return false;
    if (spot->duration_ns != selection->least_duration_ns &&
        spot->intensity != selection->least_intensity)
        return true;
    /* Rounding to float may have made the tie. */
    const struct prv_burst *burst = &thread->bursts[id - thread->first_burst];
    return prv_burst_ns(burst) >= selection->filter->min_duration_ns &&
           prv_burst_intensity(burst) >= selection->filter->min_intensity;
}
