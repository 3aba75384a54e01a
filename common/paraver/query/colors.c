#include "common/paraver/query/colors.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

const char *const prv_coloring_names[] = { "paraver", "age", "thread", "load_store", "isa", NULL };
const char *const prv_coloring_titles[] = {
    "Paraver colors", "Age", "Thread ID", "Load/store ratio", "ISA", NULL,
};

enum {
    LOWEST_VALUE = 0x00ff00,
    HIGHEST_VALUE = 0x0000ff,
    EARLIEST = 0xc6dbef,
    LATEST = 0x08306b,
    ALL_STORES = 0xd62728,
    EVEN_ACCESSES = 0xc8c8c8, /* lighter than no data */
    ALL_LOADS = 0x1f4fd8,
};

static const uint32_t isa_colors[PRV_ISA_COUNT] = { 0x1f77b4, 0xff7f0e, 0x2ca02c, 0xd73027 };

static uint32_t blend(const uint32_t *colors, const double *weights, size_t count)
{
    uint32_t blended = 0;

    for (int shift = 0; shift < 24; shift += 8) {
        double sum = 0, total = 0;

        for (size_t i = 0; i < count; i++) {
            sum += weights[i] * (colors[i] >> shift & 0xff);
            total += weights[i];
        }
        if (!(total > 0))
            return PRV_NO_DATA_COLOR;
        blended |= (uint32_t)(sum / total + 0.5) << shift;
    }
    return blended;
}

static uint32_t on_scale(uint32_t low_color, uint32_t high_color, double low, double high,
                         double value)
{
    if (value >= high)
        return high_color;
    if (value <= low)
        return low_color;
    /* Halves, since the difference of two finite numbers need not be finite. */
    double share = (value / 2 - low / 2) / (high / 2 - low / 2);
    return blend((uint32_t[]){ low_color, high_color }, (double[]){ 1 - share, share }, 2);
}

static uint32_t window_color(const struct prv_window *window, uint32_t id)
{
    if (!window)
        return PRV_NO_DATA_COLOR;
    double value = window->values[id];
    if (window->has_codes) {
        const struct prv_legend_entry *entry = prv_legend_find(&window->legend, value);

        return entry ? entry->color : PRV_NO_DATA_COLOR;
    }
    if (isnan(value) || value == 0)
        return PRV_NO_DATA_COLOR;
    return on_scale(LOWEST_VALUE, HIGHEST_VALUE, window->minimum, window->maximum, value);
}

/* Multiplying by the golden ratio puts neighbouring threads far apart on the colour wheel. */
static uint32_t thread_color(const struct prv_thread *thread)
{
    const double brightest = 215, darkest = 55;
    double hue = 6 * 0x1p-32 * ((thread->ordinal + 1) * 0x9e3779b9U);
    uint32_t color = 0;

    for (int offset = 5; offset > 0; offset -= 2) {
        double sector = offset + hue < 6 ? offset + hue : offset + hue - 6;
        double depth = MAX(MIN(MIN(sector, 4 - sector), 1), 0);

        color = color << 8 | (uint32_t)(brightest - (brightest - darkest) * depth);
    }
    return color;
}

static uint32_t load_store_color(double load_share)
{
    if (isnan(load_share))
        return PRV_NO_DATA_COLOR;
    return load_share < 0.5 ? on_scale(ALL_STORES, EVEN_ACCESSES, 0, 0.5, load_share)
                            : on_scale(EVEN_ACCESSES, ALL_LOADS, 0.5, 1, load_share);
}

uint32_t prv_burst_color(const struct prv_index *index, enum prv_coloring coloring, uint32_t id)
{
    const struct prv_thread *thread = prv_trace_thread_of(index->trace, id);
    const struct prv_burst *burst = &thread->bursts[id - thread->first_burst];
    double shares[PRV_ISA_COUNT];

    switch (coloring) {
    case PRV_COLOR_PARAVER:
        return window_color(index->window, id);
    case PRV_COLOR_AGE:
        return on_scale(EARLIEST, LATEST, (double)index->first_start_ns,
                        (double)index->last_start_ns, (double)burst->start_ns);
    case PRV_COLOR_THREAD:
        return thread_color(thread);
    case PRV_COLOR_LOAD_STORE:
        return load_store_color(burst->load_share);
    default:
        for (size_t isa = 0; isa < PRV_ISA_COUNT; isa++)
            shares[isa] = burst->isa_shares[isa];
        return blend(isa_colors, shares, PRV_ISA_COUNT);
    }
}

__attribute__((format(printf, 3, 4))) static void add_entry(struct prv_color_key *key,
                                                            uint32_t color, const char *format, ...)
{
    va_list arguments;

    if (key->count == PRV_KEY_ENTRIES_MAX) {
        key->left_out++;
        return;
    }
    va_start(arguments, format);
    vsnprintf(key->entries[key->count].label, sizeof(key->entries->label), format, arguments);
    va_end(arguments);
    key->entries[key->count++].color = color;
}

static void add_window_entries(struct prv_color_key *key, const struct prv_window *window)
{
    key->is_scale = window && !window->has_codes;
    if (!window) {
        add_entry(key, PRV_NO_DATA_COLOR, "No window");
    } else if (key->is_scale) {
        add_entry(key, LOWEST_VALUE, "%.6g", window->minimum);
        add_entry(key, HIGHEST_VALUE, "%.6g", window->maximum);
    }
    for (size_t i = 0; window && i < window->legend.count; i++)
        add_entry(key, window->legend.entries[i].color, "%s", window->legend.entries[i].label);
}

void prv_color_key_make(const struct prv_index *index, enum prv_coloring coloring,
                        struct prv_color_key *key)
{
    key->count = key->left_out = 0;
    key->is_scale = coloring == PRV_COLOR_AGE || coloring == PRV_COLOR_LOAD_STORE;
    switch (coloring) {
    case PRV_COLOR_PARAVER:
        add_window_entries(key, index->window);
        break;
    case PRV_COLOR_AGE:
        add_entry(key, EARLIEST, "%.6g s", (double)index->first_start_ns / 1e9);
        add_entry(key, LATEST, "%.6g s", (double)index->last_start_ns / 1e9);
        break;
    case PRV_COLOR_THREAD:
        for (size_t t = 0; t < index->trace->thread_count; t++)
            add_entry(key, thread_color(&index->trace->threads[t]), "%s",
                      prv_thread_label(&index->trace->threads[t]).text);
        break;
    case PRV_COLOR_LOAD_STORE:
        add_entry(key, ALL_STORES, "All stores");
        add_entry(key, EVEN_ACCESSES, "Even");
        add_entry(key, ALL_LOADS, "All loads");
        break;
    default:
        for (size_t isa = 0; isa < PRV_ISA_COUNT; isa++)
            add_entry(key, isa_colors[isa], "%s", prv_isa_names[isa]);
    }
}
