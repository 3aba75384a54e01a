#include "common/paraver/read/window_file.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/paraver/read/legend_file.h"
#include "common/paraver/read/window_rows.h"

/* The rows' times are rounded, so they match the trace's only within a tolerance. */
struct scale {
    double unit_ns, start_tolerance_ns, end_tolerance_ns;
};

/* In the window's unit. */
struct time_span {
    double from, to;
};

static struct scale scale_of(const struct prv_window_format *format, const struct prv_trace *trace)
{
    double unit_ns = pow(10, format->unit->digits);
    double arithmetic_error = (double)trace->end_ns * 0x1p-50;
    double start = unit_ns / pow(10, format->decimals[PRV_COLUMN_START]) / 2 + arithmetic_error;
    double duration = unit_ns / pow(10, format->decimals[PRV_COLUMN_DURATION]) / 2;

    return (struct scale){ unit_ns, start, start + duration };
}

static struct time_span span_of(const struct prv_window_rows *file)
{
    struct time_span span = { INFINITY, 0 };

    for (size_t i = 0; i < file->row_count; i++) {
        span.from = MIN(span.from, file->rows[i].start);
        span.to = MAX(span.to, file->rows[i].start + file->rows[i].duration);
    }
    return span;
}

/* Without a header the unit is certain only if the rows end with the trace, or no other fits. */
static int infer_unit(const char *path, const struct prv_trace *trace, struct time_span span,
                      struct prv_window_format *format, struct prv_messages *messages)
{
    unsigned fitting = 0;

    for (format->unit = prv_units; format->unit->name; format->unit++) {
        struct scale scale = scale_of(format, trace);
        double excess_ns = span.to * scale.unit_ns - (double)trace->end_ns;

        if (fabs(excess_ns) <= MIN(scale.end_tolerance_ns, (double)trace->end_ns / 10))
            return 0;
        fitting += excess_ns <= scale.end_tolerance_ns;
    }
    format->unit = prv_units;
    if (fitting <= 1)
        return 0;
    return PRV_FAIL(messages, -EINVAL,
                    "%s has no header and does not end with the trace, so its time unit is "
                    "ambiguous; add this first line, with the window's unit: "
                    "#0:CSV:RUNAPP:%s:Microseconds",
                    path, text_base_name(trace->path));
}

static int check_same_trace(const char *path, const struct prv_trace *trace, struct time_span span,
                            struct prv_window *window, struct prv_messages *messages)
{
    struct scale scale = scale_of(&window->format, trace);
    const char *own = text_base_name(trace->path);
    const char *named = text_base_name(window->format.trace_path ?: own);
    double from_ns = span.from * scale.unit_ns - scale.start_tolerance_ns;
    double to_ns = span.to * scale.unit_ns;

    if (to_ns > (double)trace->end_ns + scale.end_tolerance_ns)
        return PRV_FAIL(messages, -EINVAL,
                        "%s runs to %.9g s and %s only to %.9g s, so it is a window of another "
                        "trace; save the window from this one",
                        path, to_ns / 1e9, own, (double)trace->end_ns / 1e9);
    window->from_ns = (uint64_t)MAX(from_ns, 0);
    window->to_ns = MIN((uint64_t)round(to_ns), trace->end_ns);
    size_t stem = prv_stem_length(own);
    if (stem == prv_stem_length(named) && memcmp(own, named, stem) == 0)
        return 0;
    PRV_WARN(messages,
             "%s names another trace, %.200s; unless that is %s renamed, its values are wrong "
             "here: save the window from this trace",
             path, named, own);
    free(window->format.trace_path);
    window->format.trace_path = NULL;
    return 0;
}

/* A burst takes the value of its thread's last row that starts no later, unless that has ended. */
static void assign_values(const struct prv_trace *trace, const struct prv_window_rows *file,
                          struct prv_window *window)
{
    const struct prv_window_row *next = file->rows, *end = next + file->row_count;
    struct scale scale = scale_of(&window->format, trace);

    for (size_t t = 0; t < trace->thread_count; t++) {
        const struct prv_thread *thread = &trace->threads[t];
        const struct prv_window_row *row = NULL;

        while (next < end && next->ordinal < thread->ordinal)
            next++;
        for (uint32_t i = 0; i < thread->burst_count; i++) {
            double start_ns = (double)thread->bursts[i].start_ns;

            while (next < end && next->ordinal == thread->ordinal &&
                   next->start * scale.unit_ns <= start_ns + scale.start_tolerance_ns)
                row = next++;
            bool is_covered = row && (row->start + row->duration) * scale.unit_ns >=
                                         start_ns - scale.end_tolerance_ns;
            window->values[thread->first_burst + i] = is_covered ? row->value : NAN;
        }
    }
}

static void complete_range(const struct prv_window_rows *file, struct prv_window *window)
{
    if (window->minimum < window->maximum)
        return;
    window->minimum = window->maximum = file->rows[0].value;
    for (size_t i = 1; i < file->row_count; i++) {
        window->minimum = MIN(window->minimum, file->rows[i].value);
        window->maximum = MAX(window->maximum, file->rows[i].value);
    }
}

/* Without a header, a legend is the only sign that the values are codes. */
static int load_legend(const char *window_path, bool has_header, struct prv_window *window,
                       struct prv_messages *messages)
{
    if (has_header && !window->has_codes)
        return 0;
    char *path = prv_legend_path(window_path);
    int result = path ? prv_legend_read(path, &window->legend, messages) : -ENOMEM;
    if (result == -ENOENT && has_header)
        PRV_WARN(messages,
                 "the legend %s is missing, so the window's codes have no labels and go on a "
                 "colour scale; save the legend there",
                 path);
    free(path);
    window->has_codes = result == 0;
    return result == -ENOENT ? 0 : result;
}

static int match_to_trace(const char *path, const struct prv_trace *trace,
                          const struct prv_window_rows *file, struct prv_window *window,
                          struct prv_messages *messages)
{
    struct time_span span = span_of(file);
    int result = file->has_header ? 0 : infer_unit(path, trace, span, &window->format, messages);

    if (result)
        return result;
    result = check_same_trace(path, trace, span, window, messages);
    if (result)
        return result;
    window->values = calloc((size_t)trace->burst_count + 1, sizeof(*window->values));
    if (!window->values)
        return -ENOMEM;
    assign_values(trace, file, window);
    complete_range(file, window);
    return load_legend(path, file->has_header, window, messages);
}

int prv_window_load(const char *path, const struct prv_trace *trace, struct prv_window **window,
                    struct prv_messages *messages)
{
    struct prv_window_rows file;

    *window = calloc(1, sizeof(**window));
    if (!*window)
        return -ENOMEM;
    int result = prv_window_rows_read(path, trace, &file, *window, messages);
    if (result == 0)
        result = match_to_trace(path, trace, &file, *window, messages);
    free(file.rows);
    if (result) {
        prv_window_free(*window);
        *window = NULL;
    }
    return result;
}
