#include <float.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "common/paraver/view/selection.h"

static bool is_plotted(const struct prv_window *window, const struct prv_burst *burst, uint32_t id)
{
    return prv_burst_is_placed(burst) &&
           (!window || !window->has_codes || prv_legend_find(&window->legend, window->values[id]));
}

static void extend(struct prv_view *view, const struct prv_spot *spot)
{
    struct prv_box *box = &view->extent;

    if (view->plotted_count++ == 0) {
        *box = (struct prv_box){ spot->intensity, spot->intensity, spot->gflops, spot->gflops };
        view->first_start_ns = spot->start_ns;
    }
    box->least_intensity = MIN(box->least_intensity, spot->intensity);
    box->most_intensity = MAX(box->most_intensity, spot->intensity);
    box->least_gflops = MIN(box->least_gflops, spot->gflops);
    box->most_gflops = MAX(box->most_gflops, spot->gflops);
    view->first_start_ns = MIN(view->first_start_ns, spot->start_ns);
    view->last_start_ns = MAX(view->last_start_ns, spot->start_ns);
}

/* Every query scans them, and huge pages spare it most faults and TLB misses. */
static struct prv_spot *allocate_spots(size_t count)
{
    const size_t huge_page = 2 << 20, size = (count + 1) * sizeof(struct prv_spot);
    void *spots;

    if (posix_memalign(&spots, size < huge_page ? sizeof(void *) : huge_page, size))
        return NULL;
    if (size >= huge_page)
        madvise(spots, size, MADV_HUGEPAGE);
    return spots;
}

struct prv_view *prv_view_new(const struct prv_trace *trace, const struct prv_window *window)
{
    struct prv_view *view = calloc(1, sizeof(*view));
    struct prv_spot *spots = allocate_spots(trace->burst_count);

    if (!view || !spots) {
        free(spots);
        free(view);
        return NULL;
    }
    *view = (struct prv_view){ .trace = trace, .window = window, .spots = spots };
    for (size_t t = 0; t < trace->thread_count; t++) {
        const struct prv_thread *thread = &trace->threads[t];

        for (uint32_t i = 0, id = thread->first_burst; i < thread->burst_count; i++, id++) {
            const struct prv_burst *burst = &thread->bursts[i];

            spots[id] = (struct prv_spot){ .start_ns = burst->start_ns };
            if (!is_plotted(window, burst, id))
                continue;
            spots[id].intensity = (float)prv_burst_intensity(burst);
            spots[id].gflops = (float)prv_burst_gflops(burst);
            spots[id].duration_ns = (float)prv_burst_ns(burst);
            spots[id].flags =
                PRV_SPOT_PLOTTED | (prv_window_paints(window, id) ? PRV_SPOT_PAINTED : 0);
            extend(view, &spots[id]);
        }
    }
    return view;
}

void prv_view_free(struct prv_view *view)
{
    if (view)
        free(view->spots);
    free(view);
}

struct prv_filter prv_filter_default(const struct prv_view *view, bool only_painted)
{
    bool follows_window = only_painted && view->window;

    return (struct prv_filter){
        .from_ns = follows_window ? view->window->from_ns : 0,
        .to_ns = follows_window ? view->window->to_ns : view->trace->end_ns,
        .min_intensity = 1e-5,
        .min_duration_ns = 100e3,
        .only_painted = only_painted,
        .box = { 0, INFINITY, 0, INFINITY },
        .last_thread = SIZE_MAX,
    };
}

uint64_t prv_seconds_to_ns(double seconds)
{
    return seconds > 0 ? (uint64_t)MIN(round(seconds * 1e9), 0x1p63) : 0;
}

static uint32_t bits_of_bound(double bound)
{
    return bound > 0 ? prv_bits_of((float)MIN(bound, FLT_MAX)) : 0;
}

/* Where a range meets the extent. False if it does not. */
static bool overlap(double least, double most, double extent_least, double extent_most,
                    struct prv_bounds *bounds)
{
    uint32_t low = bits_of_bound(MAX(least, extent_least));
    uint32_t high = bits_of_bound(MIN(most, extent_most));

    *bounds = (struct prv_bounds){ low, high - low };
    return low <= high;
}

struct prv_selection prv_selection_of(const struct prv_view *view, const struct prv_filter *filter)
{
    const struct prv_box *box = &filter->box, *extent = &view->extent;
    size_t threads = view->trace->thread_count;
    size_t end_thread = filter->last_thread < threads ? filter->last_thread + 1 : threads;
    struct prv_selection selection = {
        .view = view,
        .filter = filter,
        .least_duration = bits_of_bound(filter->min_duration_ns),
        .flags = PRV_SPOT_PLOTTED | (filter->only_painted ? PRV_SPOT_PAINTED : 0),
        .first_thread = MIN(filter->first_thread, end_thread),
        .end_thread = end_thread,
    };

    if (!overlap(MAX(filter->min_intensity, box->least_intensity), box->most_intensity,
                 extent->least_intensity, extent->most_intensity, &selection.intensity) ||
        !overlap(box->least_gflops, box->most_gflops, extent->least_gflops, extent->most_gflops,
                 &selection.gflops))
        selection.least_duration = UINT32_MAX; /* which keeps nothing */
    return selection;
}

uint32_t prv_first_start_after(const struct prv_view *view, const struct prv_thread *thread,
                               uint64_t time_ns)
{
    uint32_t low = thread->first_burst, high = low + thread->burst_count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (view->spots[middle].start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct prv_id_range prv_selection_range(const struct prv_selection *selection,
                                        const struct prv_thread *thread)
{
    const struct prv_filter *filter = selection->filter;

    return (struct prv_id_range){
        .first = filter->from_ns
                     ? prv_first_start_after(selection->view, thread, filter->from_ns - 1)
                     : thread->first_burst,
        .end = prv_first_start_after(selection->view, thread, filter->to_ns),
    };
}
