/* Times what a dashboard asks for when a slider moves: the plot and the timeline, as JSON text.
 * Prints for each, and for both, the median and the slowest move in ms, and the kB of JSON.
 * Then it prints its peak memory.
 *
 * Usage: paraver_slider TRACE */
#include <sys/resource.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/paraver/query/json.h"
#include "common/paraver/read/trace_file.h"

enum { MOVES = 21 };

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static size_t text_length(json_object *answer)
{
    const char *text = json_as_line(answer);

    if (!text)
        exit(EXIT_FAILURE);
    size_t length = strlen(text);
    json_object_put(answer);
    return length;
}

static void print_times(const char *name, double *times_ms, size_t bytes)
{
    qsort(times_ms, MOVES, sizeof(*times_ms), compare_times);
    printf("%s %.1f %.1f %zu\n", name, times_ms[MOVES / 2], times_ms[MOVES - 1], bytes / 1000);
}

int main(int argc, char **argv)
{
    struct prv_timeline shape = { .to_ns = UINT64_MAX, .columns = 1000, .rows = 64 };
    double plot_ms[MOVES], timeline_ms[MOVES], both_ms[MOVES];
    struct prv_messages messages = { 0 };
    size_t plot_bytes = 0, timeline_bytes = 0;
    struct prv_trace *trace;

    if (argc != 2 || prv_trace_load(argv[1], &(struct prv_load_options){ 0 }, &trace, &messages))
        return EXIT_FAILURE;
    struct prv_index *index = prv_index_new(trace, NULL);
    if (!index)
        return EXIT_FAILURE;
    struct prv_filter filter = prv_filter_default(index, false);
    /* Small moves keep nearly every burst, which is the slowest case. */
    for (size_t move = 0; move < MOVES; move++) {
        enum prv_coloring coloring = move % PRV_COLORING_COUNT;
        uint64_t start_ns = monotonic_ns();

        filter.from_ns = trace->end_ns / 10000 * move;
        plot_bytes = text_length(prv_plot_to_json(index, &filter, coloring, PRV_MARKERS_USUAL));
        plot_ms[move] = (double)(monotonic_ns() - start_ns) / 1e6;
        timeline_bytes = text_length(prv_timeline_to_json(index, &filter, coloring, shape));
        both_ms[move] = (double)(monotonic_ns() - start_ns) / 1e6;
        timeline_ms[move] = both_ms[move] - plot_ms[move];
    }
    print_times("plot", plot_ms, plot_bytes);
    print_times("timeline", timeline_ms, timeline_bytes);
    print_times("both", both_ms, plot_bytes + timeline_bytes);
    struct rusage usage = { 0 };
    getrusage(RUSAGE_SELF, &usage);
    printf("peak_kb %ld\n", usage.ru_maxrss);
    prv_index_free(index);
    prv_trace_free(trace);
    return EXIT_SUCCESS;
}
