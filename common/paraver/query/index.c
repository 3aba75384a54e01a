#include <errno.h>
#include <float.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "common/paraver/query/selection.h"

static bool is_plotted(const struct prv_window *window, const struct prv_burst *burst, uint32_t id)
{
    return prv_burst_is_placed(burst) &&
           (!window || !window->has_codes || prv_legend_find(&window->legend, window->values[id]));
}

static void count_if_unknown(struct prv_index *index, double value)
{
    if (isnan(value))
        index->uncovered_count++;
    else if (index->window->has_codes && !prv_legend_find(&index->window->legend, value))
        index->unlabelled_count++;
}

static void extend(struct prv_index *index, const struct prv_index_entry *entry)
{
    struct prv_box *box = &index->extent;

    if (index->plotted_count++ == 0) {
        *box = (struct prv_box){ entry->intensity, entry->intensity, entry->gflops, entry->gflops };
        index->first_start_ns = entry->start_ns;
    }
    box->least_intensity = MIN(box->least_intensity, entry->intensity);
    box->most_intensity = MAX(box->most_intensity, entry->intensity);
    box->least_gflops = MIN(box->least_gflops, entry->gflops);
    box->most_gflops = MAX(box->most_gflops, entry->gflops);
    index->first_start_ns = MIN(index->first_start_ns, entry->start_ns);
    index->last_start_ns = MAX(index->last_start_ns, entry->start_ns);
}

/* Every query scans them, and huge pages spare it most faults and TLB misses. */
static struct prv_index_entry *allocate_entries(size_t count)
{
    const size_t huge_page = 2 << 20, size = (count + 1) * sizeof(struct prv_index_entry);
    void *entries;

    if (posix_memalign(&entries, size < huge_page ? sizeof(void *) : huge_page, size))
        return NULL;
    if (size >= huge_page)
        madvise(entries, size, MADV_HUGEPAGE);
    return entries;
}

struct prv_index *prv_index_new(const struct prv_trace *trace, const struct prv_window *window)
{
    struct prv_index *index = calloc(1, sizeof(*index));
    struct prv_index_entry *entries = allocate_entries(trace->burst_count);

    if (!index || !entries) {
        free(entries);
        free(index);
        return NULL;
    }
    *index = (struct prv_index){ .trace = trace, .window = window, .entries = entries };
    for (size_t t = 0; t < trace->thread_count; t++) {
        const struct prv_thread *thread = &trace->threads[t];

        for (uint32_t i = 0, id = thread->first_burst; i < thread->burst_count; i++, id++) {
            const struct prv_burst *burst = &thread->bursts[i];

            entries[id] = (struct prv_index_entry){ .start_ns = burst->start_ns };
            if (window && prv_burst_is_placed(burst))
                count_if_unknown(index, window->values[id]);
            if (!is_plotted(window, burst, id))
                continue;
            entries[id].intensity = (float)prv_burst_intensity(burst);
            entries[id].gflops = (float)prv_burst_gflops(burst);
            entries[id].duration_ns = (float)prv_burst_ns(burst);
            entries[id].flags =
                PRV_ENTRY_PLOTTED | (prv_window_paints(window, id) ? PRV_ENTRY_PAINTED : 0);
            extend(index, &entries[id]);
        }
    }
    return index;
}

void prv_index_free(struct prv_index *index)
{
    if (index)
        free(index->entries);
    free(index);
}

struct prv_filter prv_filter_default(const struct prv_index *index, bool only_painted)
{
    bool follows_window = only_painted && index->window;

    return (struct prv_filter){
        .from_ns = follows_window ? index->window->from_ns : 0,
        .to_ns = follows_window ? index->window->to_ns : index->trace->end_ns,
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

/* Where a range meets the extent. Returns 0, or -ERANGE if it does not. */
static int intersect(double least, double most, double extent_least, double extent_most,
                     struct prv_bounds *bounds)
{
    uint32_t low = bits_of_bound(MAX(least, extent_least));
    uint32_t high = bits_of_bound(MIN(most, extent_most));

    *bounds = (struct prv_bounds){ low, high - low };
    return low <= high ? 0 : -ERANGE;
}

struct prv_selection prv_selection_of(const struct prv_index *index,
                                      const struct prv_filter *filter)
{
    const struct prv_box *box = &filter->box, *extent = &index->extent;
    size_t threads = index->trace->thread_count;
    size_t end_thread = filter->last_thread < threads ? filter->last_thread + 1 : threads;
    struct prv_selection selection = {
        .index = index,
        .filter = filter,
        .least_duration = bits_of_bound(filter->min_duration_ns),
        .flags = PRV_ENTRY_PLOTTED | (filter->only_painted ? PRV_ENTRY_PAINTED : 0),
        .first_thread = MIN(filter->first_thread, end_thread),
        .end_thread = end_thread,
    };

    if (intersect(MAX(filter->min_intensity, box->least_intensity), box->most_intensity,
                  extent->least_intensity, extent->most_intensity, &selection.intensity) ||
        intersect(box->least_gflops, box->most_gflops, extent->least_gflops, extent->most_gflops,
                  &selection.gflops))
        selection.least_duration = UINT32_MAX; /* which keeps nothing */
    return selection;
}

uint32_t prv_first_start_after(const struct prv_index *index, const struct prv_thread *thread,
                               uint64_t time_ns)
{
    uint32_t low = thread->first_burst, high = low + thread->burst_count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (index->entries[middle].start_ns <= time_ns)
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
                     ? prv_first_start_after(selection->index, thread, filter->from_ns - 1)
                     : thread->first_burst,
        .end = prv_first_start_after(selection->index, thread, filter->to_ns),
    };
}
