/* A compact index of a trace's bursts, and what a dashboard asks of it. Each query is one pass and
 * changes nothing, so threads may share an index. Bursts are named by their id in the trace. */
#pragma once

#include "common/paraver/window.h"

enum { PRV_ENTRY_PLOTTED = 1, PRV_ENTRY_PAINTED = 2 };

/* As much of a burst as a query needs, in half its size. */
struct prv_index_entry {
    uint64_t start_ns;
    float intensity, gflops, duration_ns;
    uint32_t flags;
};

/* A part of the plot, in FLOP/byte and GFLOP/s, edges included. */
struct prv_box {
    double least_intensity, most_intensity, least_gflops, most_gflops;
};

struct prv_index {
    const struct prv_trace *trace;   /* borrowed */
    const struct prv_window *window; /* borrowed; may be NULL */
    struct prv_index_entry *entries; /* by burst id */
    /* The bursts that have a place, less those that a window of codes has no legend entry for. The
     * other fields span them, and are 0 if there are none. */
    uint32_t plotted_count;
    struct prv_box extent;
    uint64_t first_start_ns, last_start_ns;
    /* The bursts with a place that the window does not cover, and those whose code has no entry. */
    uint32_t uncovered_count, unlabelled_count;
};

/* NULL when out of memory. The caller frees it, before the trace and the window. */
struct prv_index *prv_index_new(const struct prv_trace *trace, const struct prv_window *window);
void prv_index_free(struct prv_index *index);

/* Keeps the plotted bursts that pass every test. Bounds are included, and none may be NaN. */
struct prv_filter {
    uint64_t from_ns, to_ns;               /* of a burst's start */
    double min_intensity, min_duration_ns; /* 0 turns either off */
    bool only_painted;                     /* "use semantic window" */
    struct prv_box box;                    /* the zoom, or a brush on the plot */
    size_t first_thread, last_thread;      /* indexes into trace->threads */
};

/* Where the controls start. With `only_painted`, the times are the window's. */
struct prv_filter prv_filter_default(const struct prv_index *index, bool only_painted);

/* Seconds from a slider as the nearest time that a filter takes. NaN gives 0. */
uint64_t prv_seconds_to_ns(double seconds);

/* Stands for `count` bursts that lie close together, at the place of the longest. */
struct prv_marker {
    uint32_t burst, count;
};

struct prv_markers {
    struct prv_marker *items; /* for the caller to free */
    size_t count;
    uint32_t selected; /* the sum of their counts */
};

/* More would take a browser without a GPU most of a redraw's 200 ms. */
enum { PRV_MARKERS_USUAL = 2500 };

/* Up to `limit` bursts get a marker each. More are put on the finest logarithmic grid over the box
 * that needs no more markers, so a burst that lies apart keeps its own. Returns 0 or -ENOMEM. */
int prv_index_markers(const struct prv_index *index, const struct prv_filter *filter, size_t limit,
                      struct prv_markers *markers);

#define PRV_NO_BURST UINT32_MAX

/* Time runs across the columns. Threads share a row when there are more of them than rows. */
struct prv_timeline {
    uint64_t from_ns, to_ns;
    size_t columns, rows;
    size_t first_thread, thread_count;
    /* Row by row, the kept burst that fills most of each cell, or PRV_NO_BURST. For the caller to
     * free. */
    uint32_t *cells;
};

enum { PRV_TIMELINE_SIDE_MAX = 4096 };

/* The caller sets the times, the columns and the most rows; they are brought into range, and the
 * rest is filled in. The times need not be the filter's. Returns 0 or -ENOMEM. */
int prv_index_timeline(const struct prv_index *index, const struct prv_filter *filter,
                       struct prv_timeline *timeline);

/* The index of a row's first thread; for `rows`, one past the last thread. */
size_t prv_timeline_row_start(const struct prv_timeline *timeline, size_t row);
