#include "common/paraver/export.h"

#include <sys/param.h>
#include <time.h>

#include "common/base/array.h"
#include "common/files/folder.h"

const char *const prv_export_names[] = {
    "gflops", "ai", "ldst_percent", "roofs", "roofline_region", "rel", NULL,
};

/* One window that is being written. */
struct export_file {
    const struct prv_export_request *request;
    enum prv_export export;
    enum prv_level level;            /* of a proximity */
    const struct prv_legend *legend; /* NULL unless the values are codes */
    struct prv_window_format format;
    size_t *rounded_away; /* counts the values that are written as 0, and are not */
};

/* Paraver paints no 0, so a burst of stores alone gets the least value that it does paint. */
static double load_percent(const struct prv_burst *burst)
{
    if (!(burst->flops > 0) || isnan(burst->load_share))
        return 0;
    return MAX(rint(burst->load_share * 1000) / 10, 0.01);
}

/* A missing value is 0, which Paraver leaves blank. */
static double value_of(const struct export_file *output, const struct prv_thread *thread,
                       uint32_t index)
{
    const struct prv_export_request *request = output->request;
    const struct prv_burst *burst = &thread->bursts[index];

    if (request->only_painted && !prv_window_paints(request->window, thread->first_burst + index))
        return 0;
    if (request->keeps && !request->keeps(request->context, thread, index))
        return 0;
    switch (output->export) {
    case PRV_EXPORT_GFLOPS:
        return burst->flops > 0 ? prv_burst_gflops(burst) : 0;
    case PRV_EXPORT_INTENSITY:
        return prv_burst_is_placed(burst) ? prv_burst_intensity(burst) : 0;
    case PRV_EXPORT_LOAD_PERCENT:
        return load_percent(burst);
    case PRV_EXPORT_ROOFS:
        return prv_roof_code(request->roofline, burst);
    case PRV_EXPORT_REGION:
        return prv_region_code(request->roofline, burst);
    default:
        return prv_proximity(request->roofline, output->level, burst);
    }
}

static void write_header(FILE *file, const struct export_file *output)
{
    const struct prv_trace *trace = output->request->trace;
    bool has_fixed_range = output->export >= PRV_EXPORT_ROOFS;
    double least = INFINITY, most = 0;
    time_t now = time(NULL);
    struct tm local = { 0 };
    char stamp[32];

    for (size_t t = 0; !has_fixed_range && t < trace->thread_count; t++) {
        for (uint32_t i = 0; i < trace->threads[t].burst_count; i++) {
            double value = value_of(output, &trace->threads[t], i);

            least = MIN(least, value);
            most = MAX(most, value);
        }
    }
    if (has_fixed_range) {
        least = output->legend ? 1 : 0;
        most = output->legend ? (double)output->legend->count : 1;
    }
    localtime_r(&now, &local);
    strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", &local);
    fprintf(file, "#%s:CSV:RUNAPP:%s:%s:%s:%.6f:%.6f\n", stamp, output->format.trace_path,
            output->format.unit->name, output->legend ? PRV_CODE_MODE : PRV_GRADIENT_MODE, least,
            most);
}

/* To a multiple of what the column's last decimal stands for. */
static uint64_t round_time(const struct export_file *output, size_t column, uint64_t ns)
{
    uint64_t step = 1;

    for (unsigned i = output->format.decimals[column]; i < output->format.unit->digits; i++)
        step *= 10;
    return (ns + step / 2) / step * step;
}

/* From whole nanoseconds, since a double would lose digits of a long trace's times. */
static char *put_time(char *out, const struct export_file *output, size_t column, uint64_t ns)
{
    unsigned point = output->format.unit->digits, count = 0;
    char digits[24];

    for (ns = round_time(output, column, ns); ns || count <= point; ns /= 10)
        digits[count++] = (char)('0' + ns % 10);
    while (count > point)
        *out++ = digits[--count];
    *out++ = '.';
    for (unsigned i = 0; i < output->format.decimals[column]; i++)
        *out++ = count ? digits[--count] : '0';
    *out++ = '\t';
    return out;
}

static void write_row(FILE *file, const struct export_file *output, const char *thread,
                      uint64_t start_ns, uint64_t end_ns, double value)
{
    char row[sizeof(struct prv_thread_label) + 2 * (size_t)(24 + PRV_DECIMALS_MAX)];
    char *out = stpcpy(stpcpy(row, thread), "\t");

    /* Rounding both ends, and not the duration, leaves no gap before the next row. */
    start_ns = round_time(output, PRV_COLUMN_START, start_ns);
    end_ns = round_time(output, PRV_COLUMN_START, end_ns);
    out = put_time(out, output, PRV_COLUMN_START, start_ns);
    out = put_time(out, output, PRV_COLUMN_DURATION, end_ns - start_ns);
    fprintf(file, "%.*s%.*f\n", (int)(out - row), row,
            (int)output->format.decimals[PRV_COLUMN_VALUE], value);
}

static int write_window(FILE *file, const void *context)
{
    const struct export_file *output = context;
    const struct prv_trace *trace = output->request->trace;
    double least_shown = 0.5 / pow(10, output->format.decimals[PRV_COLUMN_VALUE]);

    write_header(file, output);
    for (size_t t = 0; t < trace->thread_count && !ferror(file); t++) {
        const struct prv_thread *thread = &trace->threads[t];
        struct prv_thread_label label = prv_thread_label(thread);
        uint64_t last_ns = thread->bursts[thread->burst_count - 1].end_ns;

        for (uint32_t i = 0; i < thread->burst_count; i++) {
            double value = value_of(output, thread, i);

            *output->rounded_away += value > 0 && value < least_shown;
            write_row(file, output, label.text, thread->bursts[i].start_ns,
                      thread->bursts[i].end_ns, value);
        }
        /* Paraver would paint the last value on to the end of the trace. */
        if (last_ns < trace->duration_ns)
            write_row(file, output, label.text, last_ns, trace->duration_ns, 0);
    }
    return ferror(file) ? -(errno ?: EIO) : 0;
}

static int write_legend(FILE *file, const void *context)
{
    const struct prv_legend *legend = context;

    for (size_t i = 0; i < legend->count; i++) {
        const struct prv_legend_entry *entry = &legend->entries[i];

        fprintf(file, "%.0f \"%s\",%u,%u,%u\n", entry->first, entry->label, entry->color >> 16,
                entry->color >> 8 & 0xff, entry->color & 0xff);
    }
    return 0;
}

static int write_file(const char *path, int (*fill)(FILE *file, const void *context),
                      const void *context, struct prv_messages *messages)
{
    int result = path ? results_write_file(path, fill, context) : -ENOMEM;

    if (result == 0 || !path)
        return result;
    return PRV_FAIL(messages, result,
                    "cannot write %s: %s; exports go beside the trace, so link its files into a "
                    "folder that you can write to",
                    path, strerror(-result));
}

static int write_window_and_legend(const struct export_file *output, const char *path,
                                   struct prv_messages *messages)
{
    if (output->legend) {
        char *legend_path = prv_legend_path(path);
        int result = write_file(legend_path, write_legend, output->legend, messages);

        free(legend_path);
        if (result)
            return result;
    }
    *output->rounded_away = 0;
    return write_file(path, write_window, output, messages);
}

static int export_one(const struct export_file *output, const char *suffix,
                      struct prv_exported *exported, struct prv_messages *messages)
{
    const struct prv_export_request *request = output->request;
    const char *trace_path = request->trace->path;
    char *path = text_format("%.*scarm_%s%s.csv", (int)(text_base_name(trace_path) - trace_path),
                             trace_path, prv_export_names[output->export], suffix);

    if (!path)
        return -ENOMEM;
    int result = write_window_and_legend(output, path, messages);
    if (result)
        goto fail;
    if (*output->rounded_away && request->window)
        PRV_WARN(messages,
                 "%s shows %zu small values as 0, since it copies the window's %u decimals; export "
                 "without the window, or save it with more",
                 text_base_name(path), *output->rounded_away,
                 output->format.decimals[PRV_COLUMN_VALUE]);
    if (request->protocol) {
        fprintf(request->protocol, "PARAVER_PROTOCOL open_csv %s\n%s\n", path, path);
        fflush(request->protocol);
    }
    result = ARRAY_APPEND(exported->paths, exported->count, path);
    if (result == 0)
        return 0;
fail:
    free(path);
    return result;
}

static struct prv_window_format format_for(const struct prv_export_request *request)
{
    /* Paraver needs a point in both times, and the least load percentage has two decimals. */
    static const unsigned least_decimals[PRV_COLUMNS] = { 1, 1, 2 };
    struct prv_window_format format = { .unit = prv_units, .decimals = { 2, 2, 6 } };

    if (request->window)
        format = request->window->format;
    format.trace_path = format.trace_path ?: request->trace->path;
    for (size_t column = 0; column < PRV_COLUMNS; column++)
        format.decimals[column] = MAX(format.decimals[column], least_decimals[column]);
    return format;
}

const char *prv_export_obstacle(const struct prv_export_request *request, enum prv_export export)
{
    const struct prv_roofline *roofline = request->roofline;

    if (!request->trace->knows_flops)
        return "the trace has no FLOP counters; trace again with them";
    if (export != PRV_EXPORT_GFLOPS && !request->trace->knows_both)
        return "no burst has both FLOPs and bytes; trace again with both in one counter set";
    if (export == PRV_EXPORT_LOAD_PERCENT && !request->trace->knows_load_share)
        return "loads and stores were not counted apart; trace again with a counter for each";
    if (export >= PRV_EXPORT_ROOFS && !roofline)
        return "there is no roof; run 'carm benchmark' where the trace was made, and name its "
               "results with --results-dir";
    if (export == PRV_EXPORT_REGION &&
        !(roofline->gb_per_s[PRV_L1] > 0 && roofline->gb_per_s[PRV_DRAM] > 0))
        return "the roof lacks L1 or DRAM; measure all levels with 'carm benchmark'";
    return NULL;
}

int prv_export_write(const struct prv_export_request *request, enum prv_export export,
                     struct prv_exported *exported, struct prv_messages *messages)
{
    static const char *const level_suffixes[] = { "_l1", "_l2", "_l3", "_dram" };
    const char *obstacle = prv_export_obstacle(request, export);
    size_t rounded_away;
    struct export_file output = { .request = request,
                                  .export = export,
                                  .format = format_for(request),
                                  .rounded_away = &rounded_away };
    int result = 0;

    if (obstacle)
        return PRV_FAIL(messages, -ENODATA, "cannot export %s: %s", prv_export_names[export],
                        obstacle);
    if (strpbrk(request->trace->path, "\r\n"))
        return PRV_FAIL(messages, -EINVAL,
                        "Paraver cannot be given a path with a line break, as in %s; rename it",
                        request->trace->path);
    if (export == PRV_EXPORT_ROOFS)
        output.legend = &prv_roof_legend;
    if (export == PRV_EXPORT_REGION)
        output.legend = &prv_region_legend;
    if (export != PRV_EXPORT_PROXIMITY)
        return export_one(&output, "", exported, messages);
    for (output.level = PRV_L1; result == 0 && output.level < PRV_LEVEL_COUNT; output.level++) {
        if (request->roofline->gb_per_s[output.level] > 0)
            result = export_one(&output, level_suffixes[output.level], exported, messages);
    }
    return result;
}

void prv_exported_clear(struct prv_exported *exported)
{
    for (size_t i = 0; i < exported->count; i++)
        free(exported->paths[i]);
    free(exported->paths);
    *exported = (struct prv_exported){ 0 };
}
