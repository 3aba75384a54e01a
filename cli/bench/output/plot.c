/* Chooses the charts and lines of each test's figure. */
#include <math.h>
#include <stdarg.h>

#include "cli/bench/output/chart.h"
#include "cli/bench/output/output.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/folder.h"

/* A ceiling less far above the usual one would only thicken its line. */
#define VISIBLY_HIGHER 1.03

enum { NEXT_COLOUR = COLOUR_PAPER + 1 };

struct plotter {
    struct figure figure;
    struct chart *chart; /* the one that lines are added to */
    bool lacks_memory;
};

static const char *operation_unit(enum data_type type)
{
    return type >= TYPE_I8 ? "GOP/s" : "GFLOP/s";
}

/* Finds the chart of a type and thread count whose title has the `prefix` (which may be NULL), or
 * starts it. */
static void open_chart(struct plotter *plotter, struct chart chart, const char *prefix,
                       enum data_type type, uint32_t threads)
{
    struct figure *figure = &plotter->figure;
    size_t i = 0;

    snprintf(chart.title, sizeof(chart.title), "%s%s%s, %u thread%s", prefix ?: "",
             prefix ? ", " : "", data_type_names[type], threads, threads > 1 ? "s" : "");
    while (i < figure->count && strcmp(figure->charts[i].title, chart.title) != 0)
        i++;
    if (i == figure->count)
        plotter->lacks_memory |= ARRAY_APPEND(figure->charts, figure->count, chart) != 0;
    plotter->chart = plotter->lacks_memory ? NULL : &figure->charts[i];
}

/* Adds to the line with this one's label, or starts it. */
static void add_vertex(struct plotter *plotter, struct line line, double x, double y)
{
    struct chart *chart = plotter->chart;
    size_t i = 0;

    if (!chart)
        return;
    while (i < chart->count && strcmp(chart->lines[i].label, line.label) != 0)
        i++;
    if (line.colour == NEXT_COLOUR)
        line.colour = i % COLOUR_COUNT;
    if ((i == chart->count && ARRAY_APPEND(chart->lines, chart->count, line)) ||
        ARRAY_APPEND(chart->lines[i].vertices, chart->lines[i].count, ((struct vertex){ x, y })))
        plotter->lacks_memory = true;
}

__attribute__((format(printf, 3, 4))) static struct line
new_line(unsigned colour, enum line_style style, const char *format, ...)
{
    struct line line = { .colour = colour, .style = style };
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line.label, sizeof(line.label), format, arguments);
    va_end(arguments);
    return line;
}

static const char *doubt_mark(bool is_doubtful)
{
    return is_doubtful ? " ?" : "";
}

static void plot_measurement(struct plotter *plotter, const struct measurement *measurement)
{
    static const enum line_style styles[OP_COUNT] = { LINE_DASHED, LINE_DOTTED, LINE_DASH_DOTTED };
    const struct kernel *kernel = &measurement->kernel;
    const char *unit = operation_unit(kernel->type);
    struct line line = new_line(NEXT_COLOUR, LINE_SOLID, "%s", measurement_title(measurement).text);
    struct chart chart = { .x_title = "Operand width", .y_title = unit, .x_is_bytes = true };
    double x = measurement->operand_bytes;
    char accesses[48];

    snprintf(accesses, sizeof(accesses), "%s %u:%u", isa_names[kernel->isa], kernel->pattern.loads,
             kernel->pattern.stores);
    if (measurement_is_memory(measurement)) {
        line = new_line(NEXT_COLOUR, kernel->pattern.in_place ? LINE_DASHED : LINE_SOLID, "%s%s",
                        accesses, kernel->pattern.in_place ? " in place" : "");
        chart =
            (struct chart){ .x_title = "Data per thread", .y_title = "GB/s", .x_is_bytes = true };
        x = (double)measurement->size_bytes;
    } else if (!measurement_is_arithmetic(measurement)) {
        line = new_line(measurement->level, styles[kernel->operation], "%s in %s",
                        operation_titles[kernel->operation], roof_level_names[measurement->level]);
        chart = (struct chart){ .x_title = INTENSITY_TITLE, .y_title = unit };
        x = measurement_intensity(measurement);
    }
    if (*measurement->doubt)
        line = new_line(COLOUR_GREY, LINE_DOTTED, "%s%s", line.label, doubt_mark(true));
    line.has_markers = true;
    open_chart(plotter, chart, chart.x_is_bytes ? NULL : accesses, kernel->type,
               measurement->threads);
    add_vertex(plotter, line, x, measurement_rate(measurement) / 1e9);
}

/* The intensities in view. */
struct intensity_range {
    double left, right;
};

static struct intensity_range range_of(const struct roofs *roofs)
{
    double least = INFINITY, most = 0;

    for (const struct roof *roof = roofs->items; roof < roofs->items + roofs->count; roof++) {
        for (size_t level = 0; level < LEVEL_COUNT; level++) {
            if (roof->memory[level].usual.rate > 0) {
                least = fmin(least, roof->compute.usual.rate / roof->memory[level].highest.rate);
                most = fmax(most, roof->compute.highest.rate / roof->memory[level].usual.rate);
            }
        }
    }
    return (struct intensity_range){ exp2(floor(log2(least)) - 1), exp2(ceil(log2(most)) + 1) };
}

static void plot_peak(struct plotter *plotter, const struct roof *roof,
                      struct intensity_range range, struct line line, struct ceiling peak)
{
    double bandwidth = 0, rate = peak.rate;
    double shown_rate = rate < 0.05e9 ? rate / 1e9 : round(rate / 1e8) / 10;

    for (size_t level = 0; level < LEVEL_COUNT; level++)
        bandwidth = fmax(bandwidth, roof->memory[level].highest.rate);
    line = new_line(line.colour, line.style, "%s: %.4g %s%s", line.label, shown_rate,
                    operation_unit(roof->type), doubt_mark(peak.is_doubtful));
    add_vertex(plotter, line, fmax(rate / bandwidth, range.left), rate / 1e9);
    add_vertex(plotter, line, range.right, rate / 1e9);
}

static void plot_slope(struct plotter *plotter, const struct roof *roof,
                       struct intensity_range range, enum roof_level level,
                       const struct ceiling *ceiling, enum line_style style)
{
    struct line line = new_line(level, style, "%s: %.1f GB/s%s", ceiling->name, ceiling->rate / 1e9,
                                doubt_mark(ceiling->is_doubtful));
    double peak = roof->compute.highest.rate;

    add_vertex(plotter, line, range.left, range.left * ceiling->rate / 1e9);
    add_vertex(plotter, line, peak / ceiling->rate, peak / 1e9);
}

/* The highest roof of a type and thread count in full, over the peaks of the narrower ISAs. */
static void plot_roof(struct plotter *plotter, const struct measurements *measurements,
                      const struct roofs *roofs, const struct roof *roof)
{
    const struct ceilings *compute = &roof->compute;
    struct intensity_range range = range_of(roofs);

    if (compute->highest.rate > compute->usual.rate)
        plot_peak(plotter, roof, range,
                  new_line(COLOUR_INK, LINE_DASHED, "%s", compute->highest.name), compute->highest);
    plot_peak(plotter, roof, range, new_line(COLOUR_INK, LINE_SOLID, "%s", compute->usual.name),
              compute->usual);
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (measurement_is_arithmetic(measurement) && measurement->kernel.isa == roof->isa &&
            measurement->kernel.type == roof->type && measurement->threads == roof->threads &&
            measurement_rate(measurement) < compute->usual.rate)
            plot_peak(plotter, roof, range,
                      new_line(COLOUR_INK, LINE_DOTTED, "%s", measurement_title(measurement).text),
                      (struct ceiling){ .rate = measurement_rate(measurement),
                                        .is_doubtful = *measurement->doubt });
    }
    for (enum roof_level level = 0; level < LEVEL_COUNT; level++) {
        const struct ceilings *memory = &roof->memory[level];

        if (memory->usual.rate > 0)
            plot_slope(plotter, roof, range, level, &memory->usual, LINE_SOLID);
        if (memory->highest.rate > VISIBLY_HIGHER * memory->usual.rate)
            plot_slope(plotter, roof, range, level, &memory->highest, LINE_DASHED);
    }
    for (const struct roof *other = roofs->items + roofs->count; other-- > roofs->items;) {
        if (other->type == roof->type && other->threads == roof->threads &&
            other->compute.usual.rate * VISIBLY_HIGHER < compute->usual.rate)
            plot_peak(plotter, roof, range,
                      new_line(COLOUR_GREY, LINE_DASHED, "%s %s", isa_names[other->isa],
                               other->compute.usual.name),
                      other->compute.usual);
    }
}

static void plot_roofs(struct plotter *plotter, const struct measurements *measurements)
{
    struct measured_rate *rates = calloc(measurements->count, sizeof(*rates));
    struct roofs roofs = { 0 };

    for (size_t i = 0; rates && i < measurements->count; i++)
        rates[i] = measurement_for_roof(&measurements->items[i]);
    plotter->lacks_memory = !rates || roofs_build(rates, measurements->count, &roofs) != 0;
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        const struct roof *roof =
            roofs_nearest(&roofs, measurement->kernel.type, measurement->threads);

        if (!roof)
            continue;
        open_chart(
            plotter,
            (struct chart){ .x_title = INTENSITY_TITLE, .y_title = operation_unit(roof->type) },
            isa_names[roof->isa], roof->type, roof->threads);
        if (plotter->chart && plotter->chart->count == 0)
            plot_roof(plotter, measurements, &roofs, roof);
    }
    roofs_free(&roofs);
    free(rates);
}

int output_draw_plot(const struct bench_results *results, const char *path)
{
    struct plotter plotter = { 0 };
    struct figure *figure = &plotter.figure;
    char *name = text_for_terminal(results->name);
    char *title =
        text_format("%s: %s%s", name ?: "", test_names[results->config->test],
                    measurements_have_doubts(results->measurements) ? " (? is doubtful)" : "");

    if (results->config->test == TEST_ROOFLINE)
        plot_roofs(&plotter, results->measurements);
    /* An interrupted run may have no whole roof. */
    if (figure->count == 0) {
        FOR_EACH_MEASUREMENT (measurement, results->measurements) {
            if (measurement_is_arithmetic(measurement) ==
                measurement_is_arithmetic(results->measurements->items))
                plot_measurement(&plotter, measurement);
        }
    }
    figure->title = title;
    int result = plotter.lacks_memory || !title
                     ? -ENOMEM
                     : results_write_file(path, figure_write_png, figure);
    for (size_t i = 0; i < figure->count; i++) {
        for (size_t j = 0; j < figure->charts[i].count; j++)
            free(figure->charts[i].lines[j].vertices);
        free(figure->charts[i].lines);
    }
    free(figure->charts);
    free(title);
    free(name);
    return result;
}
