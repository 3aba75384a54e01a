/* What the Paraver fuzzers share. Each puts its input in the place of one of the fixture's files,
 * loads them all, and checks what must hold of any trace. They run from the project's root. */
#pragma once

#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/paraver/query/groups.h"
#include "common/paraver/query/json.h"
#include "common/paraver/read/trace_file.h"
#include "common/paraver/read/window_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/carm-fuzz-XXXXXX";
static const char *const fixture_files[] = {
    "solver.prv", "solver.pcf", "solver.row", "phases.csv", "phases.legend.csv", NULL,
};

struct path {
    char text[sizeof(folder) + NAME_MAX];
};

static struct path path_of(const char *name)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "%s/%s", folder, name);
    return path;
}

static void remove_folder(void)
{
    for (const char *const *name = fixture_files; *name; name++)
        unlink(path_of(*name).text);
    rmdir(folder);
}

static void link_fixtures(void)
{
    if (!mkdtemp(folder) || atexit(remove_folder))
        abort();
    for (const char *const *name = fixture_files; *name; name++) {
        char *relative = text_format("test/fixtures/paraver/%s", *name);
        char *absolute = relative ? realpath(relative, NULL) : NULL;

        if (!absolute || symlink(absolute, path_of(*name).text))
            abort();
        free(absolute);
        free(relative);
    }
}

static void check_bursts(const struct prv_trace *trace)
{
    uint32_t count = 0;

    for (const struct prv_thread *thread = trace->threads; count < trace->burst_count; thread++) {
        assert(thread->first_burst == count && prv_trace_thread_of(trace, count) == thread);
        for (uint32_t i = 0; i < thread->burst_count; i++, count++) {
            const struct prv_burst *burst = &thread->bursts[i];

            assert(burst->start_ns == (i ? burst[-1].end_ns : 0));
            assert(burst->start_ns < burst->end_ns && burst->end_ns <= trace->end_ns);
            assert(!(burst->flops < 0 || burst->bytes < 0 || burst->load_share > 1));
        }
    }
}

static void check_queries(const struct prv_index *index)
{
    const struct prv_roofline roofline = { 100, { 100, 50, 0, 10 } };
    struct prv_timeline shape = { .to_ns = UINT64_MAX, .columns = 7, .rows = 2 };
    struct prv_filter filter = prv_filter_default(index, false);
    struct prv_groups groups;

    filter.min_intensity = filter.min_duration_ns = 0;
    if (prv_index_groups(index, &filter, &roofline, &groups))
        abort();
    assert(groups.all.bursts == index->plotted_count);
    free(groups.by_label);
    for (enum prv_coloring coloring = 0; coloring < PRV_COLORING_COUNT; coloring++)
        json_object_put(prv_timeline_to_json(index, &filter, coloring, shape));
    json_object_put(prv_burst_to_json(index, 0));
    /* Binning clears a grid of megabytes, which would take most of the fuzzer's time. */
    if (index->plotted_count > 5)
        json_object_put(prv_plot_to_json(index, &filter, PRV_COLOR_PARAVER, 5));
}

static int fuzz_file(const char *name, const uint8_t *data, size_t size)
{
    static bool is_linked;
    struct prv_messages messages = { 0 };
    struct prv_window *window = NULL;
    struct prv_trace *trace;

    if (!is_linked) {
        link_fixtures();
        is_linked = true;
    }
    unlink(path_of(name).text);
    FILE *file = fopen(path_of(name).text, "wx");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file))
        abort();

    int result = prv_trace_load(path_of("solver.prv").text, &(struct prv_load_options){ 0 }, &trace,
                                &messages);
    if (trace) {
        check_bursts(trace);
        result |= prv_window_load(path_of("phases.csv").text, trace, &window, &messages);
        struct prv_index *index = prv_index_new(trace, window);
        check_queries(index);
        prv_index_free(index);
    }
    assert(!result == !messages.error);
    prv_window_free(window);
    prv_trace_free(trace);
    prv_messages_clear(&messages);
    return 0;
}
