#include "common/paraver/query/json.h"

#include <stdlib.h>
#include <string.h>

#include "common/paraver/read/counters.h"

static json_object *put_array(json_object *parent, const char *key)
{
    return json_put(parent, key, json_object_new_array());
}

static json_object *put_object(json_object *parent, const char *key)
{
    return json_put(parent, key, json_object_new_object());
}

static void put_color(json_object *parent, const char *key, uint32_t color)
{
    char text[16];

    snprintf(text, sizeof(text), "#%06x", color);
    json_put_text(parent, key, text);
}

static void put_totals(json_object *object, const struct prv_trace *trace)
{
    json_put_text(object, "trace", trace->path);
    json_put_count(object, "duration_ns", trace->duration_ns);
    json_put_count(object, "threads", trace->layout.thread_count);
    json_put_count(object, "bursts", trace->burst_count);
    json_put_real(object, "total_flops", trace->total_flops);
    json_put_real(object, "total_bytes", trace->total_bytes);
    json_put_count(object, "threads_with_bursts", trace->thread_count);
    json_put_count(object, "bursts_with_flops", trace->bursts_with_flops);
    json_put_count(object, "bursts_with_bytes", trace->bursts_with_bytes);
    json_put_count(object, "state_lines", trace->state_lines);
    json_put_count(object, "event_lines", trace->event_lines);
    json_put_count(object, "message_lines", trace->message_lines);
    json_put_count(object, "counter_set_events", trace->counter_set_events);
    if (trace->assumed_access_bytes)
        json_put_count(object, "assumed_access_bytes", trace->assumed_access_bytes);

    json_object *counters = put_array(object, "counters"), *quality = put_array(object, "quality");
    for (int i = 0; i < PRV_COUNTER_COUNT; i++) {
        if (trace->counters_used >> i & 1)
            json_put_text(counters, NULL, prv_counter_name(i));
    }
    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (trace->quality & quality_words[i].flag)
            json_put_text(quality, NULL, quality_words[i].word);
    }
}

json_object *prv_trace_to_json(const struct prv_trace *trace, const struct prv_messages *messages)
{
    json_object *object = json_object_new_object();

    if (trace)
        put_totals(object, trace);
    json_object *warnings = put_array(object, "warnings");
    for (size_t i = 0; i < messages->warnings.count; i++)
        json_put_text(warnings, NULL, messages->warnings.items[i]);
    if (messages->error)
        json_put_text(object, "error", messages->error);
    return object;
}

json_object *prv_filter_to_json(const struct prv_filter *filter)
{
    json_object *object = json_object_new_object();

    json_put_real(object, "from_s", (double)filter->from_ns / 1e9);
    json_put_real(object, "to_s", (double)filter->to_ns / 1e9);
    json_put_real(object, "min_intensity", filter->min_intensity);
    json_put_real(object, "min_duration_s", filter->min_duration_ns / 1e9);
    json_put_flag(object, "use_semantic_window", filter->only_painted);
    return object;
}

static void put_legend(json_object *legend, const struct prv_index *index,
                       enum prv_coloring coloring)
{
    struct prv_color_key key;

    prv_color_key_make(index, coloring, &key);
    json_put_text(legend, "title", prv_coloring_titles[coloring]);
    json_put_flag(legend, "is_scale", key.is_scale);
    json_put_count(legend, "left_out", key.left_out);
    put_color(legend, "no_data_color", PRV_NO_DATA_COLOR);
    json_object *entries = put_array(legend, "entries");
    for (size_t i = 0; i < key.count; i++) {
        json_object *entry = put_object(entries, NULL);

        json_put_text(entry, "label", key.entries[i].label);
        put_color(entry, "color", key.entries[i].color);
    }
}

static void put_place(json_object *object, const struct prv_burst *burst, uint32_t id)
{
    json_put_count(object, "burst", id);
    json_put_real(object, "intensity", prv_burst_intensity(burst));
    json_put_real(object, "gflops", prv_burst_gflops(burst));
    json_put_real(object, "duration_s", prv_burst_ns(burst) / 1e9);
}

json_object *prv_plot_to_json(const struct prv_index *index, const struct prv_filter *filter,
                              enum prv_coloring coloring, size_t markers_limit)
{
    struct prv_markers markers;

    if (prv_index_markers(index, filter, markers_limit, &markers))
        return NULL;
    json_object *plot = json_object_new_object();
    json_put_count(plot, "selected", markers.selected);
    json_put_count(plot, "plotted", index->plotted_count);
    put_legend(put_object(plot, "legend"), index, coloring);
    json_object *list = put_array(plot, "marks");
    for (const struct prv_marker *marker = markers.items; marker < markers.items + markers.count;
         marker++) {
        const struct prv_thread *thread = prv_trace_thread_of(index->trace, marker->burst);
        json_object *object = put_object(list, NULL);

        put_place(object, &thread->bursts[marker->burst - thread->first_burst], marker->burst);
        json_put_count(object, "count", marker->count);
        put_color(object, "color", prv_burst_color(index, coloring, marker->burst));
    }
    free(markers.items);
    return plot;
}

static char *append_number(char *out, size_t number)
{
    char digits[20];
    size_t count = 0;

    do {
        digits[count++] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    while (count)
        *out++ = digits[--count];
    *out++ = ',';
    return out;
}

/* Four numbers for each run of cells with one burst. A timeline may have 100,000 runs, and an
 * object for each number would take longer than the query, so the array holds only its text. */
static json_object *runs_to_json(const struct prv_index *index, enum prv_coloring coloring,
                                 const uint32_t *cells, size_t columns)
{
    char *text = malloc(columns * sizeof("4096,4096,16777215,4294967295") + sizeof("[]"));
    json_object *runs = text ? json_object_new_array() : NULL;

    if (!runs) {
        free(text);
        return NULL;
    }
    char *out = stpcpy(text, "[");
    for (size_t first = 0, end = 0; first < columns; first = end) {
        while (end < columns && cells[end] == cells[first])
            end++;
        if (cells[first] == PRV_NO_BURST)
            continue;
        out = append_number(append_number(out, first), end - first);
        out = append_number(out, prv_burst_color(index, coloring, cells[first]));
        out = append_number(out, cells[first]);
    }
    memcpy(out[-1] == ',' ? out - 1 : out, "]", sizeof("]"));
    json_object_set_serializer(runs, json_object_userdata_to_json_string, text,
                               json_object_free_userdata);
    return runs;
}

json_object *prv_timeline_to_json(const struct prv_index *index, const struct prv_filter *filter,
                                  enum prv_coloring coloring, struct prv_timeline shape)
{
    if (prv_index_timeline(index, filter, &shape))
        return NULL;
    json_object *timeline = json_object_new_object();
    json_put_real(timeline, "from_s", (double)shape.from_ns / 1e9);
    json_put_real(timeline, "to_s", (double)shape.to_ns / 1e9);
    json_put_count(timeline, "columns", shape.columns);
    json_object *rows = put_array(timeline, "rows");
    for (size_t i = 0; i < shape.rows; i++) {
        size_t first = prv_timeline_row_start(&shape, i);
        json_object *row = put_object(rows, NULL);

        json_put_text(row, "thread", prv_thread_label(&index->trace->threads[first]).text);
        json_put_count(row, "first_thread", first);
        json_put_count(row, "last_thread", prv_timeline_row_start(&shape, i + 1) - 1);
        json_put(row, "runs",
                 runs_to_json(index, coloring, &shape.cells[i * shape.columns], shape.columns));
    }
    free(shape.cells);
    return timeline;
}

static void put_window_value(json_object *object, const struct prv_window *window, uint32_t id)
{
    const struct prv_legend_entry *entry = prv_legend_find(&window->legend, window->values[id]);

    json_put_real(object, "window_value", window->values[id]);
    if (entry)
        json_put_text(object, "window_label", entry->label);
}

json_object *prv_burst_to_json(const struct prv_index *index, uint64_t id)
{
    if (id >= index->trace->burst_count)
        return NULL;
    const struct prv_thread *thread = prv_trace_thread_of(index->trace, (uint32_t)id);
    const struct prv_burst *burst = &thread->bursts[id - thread->first_burst];
    json_object *object = json_object_new_object();

    put_place(object, burst, (uint32_t)id);
    json_put_text(object, "thread", prv_thread_label(thread).text);
    json_put_count(object, "thread_index", (uint64_t)(thread - index->trace->threads));
    if (thread->name)
        json_put_text(object, "thread_name", thread->name);
    if (index->window)
        put_window_value(object, index->window, (uint32_t)id);
    json_put_real(object, "start_s", (double)burst->start_ns / 1e9);
    json_put_real(object, "gb_per_s", point_ratio(burst->bytes, prv_burst_ns(burst)));
    json_put_real(object, "flops", burst->flops);
    json_put_real(object, "bytes", burst->bytes);
    json_put_real(object, "load_percent", 100 * burst->load_share);
    json_put_real(object, "store_percent", 100 * (1 - burst->load_share));
    json_object *isas = put_object(object, "isa_percent");
    for (size_t isa = 0; isa < PRV_ISA_COUNT; isa++) {
        double percent = 100.0 * burst->isa_shares[isa] / PRV_WHOLE_SHARE;

        /* The shares are not kept more finely than this. */
        if (percent > 0.1)
            json_put_real(isas, prv_isa_names[isa], round(percent * 100) / 100);
    }
    return object;
}
