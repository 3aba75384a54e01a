#include "cli/bench/output/chart.h"

#include <cairo.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <sys/param.h>

#include "cli/bench/units.h"

/* In points; the picture has SCALE pixels for each. */
enum {
    CHART_WIDTH = 700,
    CHART_HEIGHT = 400,
    TITLE_HEIGHT = 44,
    LEFT = 64,
    TOP = 32,
    PLOT_WIDTH = 420,
    PLOT_HEIGHT = 310,
    LEGEND_STEP = 19,
    TICK_MAX = 11,
    PIXEL_MAX = 16000,
};
#define SCALE 1.5

enum { COLOUR_GRID = COLOUR_GREY + 1 };

/* Okabe and Ito's colours, which colour-blind readers can tell apart, then the neutral ones. */
static const uint32_t colours[] = { 0x0072b2, 0x009e73, 0xe69f00, 0xcc79a7, 0xd55e00, 0x56b4e9,
                                    0x7a5195, 0x8c6d31, 0x222222, 0x8a8a8a, 0xe6e6e6 };

/* Powers of two. */
struct axis {
    double low, high;
};

struct frame {
    cairo_t *cairo;
    struct axis x, y;
};

static void set_colour(cairo_t *cairo, unsigned colour)
{
    uint32_t rgb = colours[colour];

    cairo_set_source_rgb(cairo, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0);
}

static void set_font(cairo_t *cairo, double size, bool is_bold)
{
    cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, size);
}

/* `anchor` is the part of the text's width that lies left of x. */
static void draw_text(cairo_t *cairo, double x, double baseline, double anchor, const char *text)
{
    cairo_text_extents_t extents;

    cairo_text_extents(cairo, text, &extents);
    cairo_move_to(cairo, x - anchor * extents.x_advance, baseline);
    set_colour(cairo, COLOUR_INK);
    cairo_show_text(cairo, text);
    cairo_new_path(cairo);
}

static double x_of(const struct frame *frame, double power)
{
    return LEFT + PLOT_WIDTH * (power - frame->x.low) / (frame->x.high - frame->x.low);
}

static double y_of(const struct frame *frame, double power)
{
    return TOP + PLOT_HEIGHT * (frame->y.high - power) / (frame->y.high - frame->y.low);
}

static void widen(struct axis *axis, double value, double margin)
{
    axis->low = fmin(axis->low, floor(log2(value) - margin));
    axis->high = fmax(axis->high, ceil(log2(value) + margin));
}

static void fit_axes(struct frame *frame, const struct figure *figure)
{
    frame->x = frame->y = (struct axis){ INFINITY, -INFINITY };
    for (const struct chart *chart = figure->charts; chart < figure->charts + figure->count;
         chart++) {
        for (const struct line *line = chart->lines; line < chart->lines + chart->count; line++) {
            for (size_t i = 0; i < line->count; i++) {
                widen(&frame->x, line->vertices[i].x, line->has_markers ? 0.1 : 0);
                widen(&frame->y, line->vertices[i].y, 0.1);
            }
        }
    }
}

static struct size_text tick_label(int power, bool is_bytes)
{
    struct size_text label;

    if (is_bytes && power >= 0)
        return size_format(UINT64_C(1) << power);
    snprintf(label.text, sizeof(label.text), "%s%.0f", power < 0 ? "1/" : "",
             exp2(fabs(1.0 * power)));
    return label;
}

static void draw_rule(cairo_t *cairo, double x, double y, double width, double height)
{
    set_colour(cairo, COLOUR_GRID);
    cairo_move_to(cairo, x, y);
    cairo_rel_line_to(cairo, width, height);
    cairo_stroke(cairo);
}

static void draw_axes(const struct frame *frame, const struct chart *chart)
{
    cairo_t *cairo = frame->cairo;
    int x_step = (int)ceil((frame->x.high - frame->x.low) / (chart->x_is_bytes ? 7 : TICK_MAX));
    int y_step = (int)ceil((frame->y.high - frame->y.low) / (2 * TICK_MAX));

    set_font(cairo, 11, false);
    cairo_set_line_width(cairo, 1);
    for (int power = (int)frame->x.low; power <= frame->x.high; power++) {
        draw_rule(cairo, x_of(frame, power), TOP, 0, PLOT_HEIGHT);
        if (power % x_step == 0)
            draw_text(cairo, x_of(frame, power), TOP + PLOT_HEIGHT + 16, 0.5,
                      tick_label(power, chart->x_is_bytes).text);
    }
    for (int power = (int)frame->y.low; power <= frame->y.high; power++) {
        draw_rule(cairo, LEFT, y_of(frame, power), PLOT_WIDTH, 0);
        if (power % y_step == 0)
            draw_text(cairo, LEFT - 6, y_of(frame, power) + 4, 1, tick_label(power, false).text);
    }
    set_colour(cairo, COLOUR_GREY);
    cairo_rectangle(cairo, LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT);
    cairo_stroke(cairo);

    set_font(cairo, 12, false);
    draw_text(cairo, LEFT + PLOT_WIDTH / 2.0, TOP + PLOT_HEIGHT + 36, 0.5, chart->x_title);
    cairo_save(cairo);
    cairo_rotate(cairo, -M_PI / 2);
    draw_text(cairo, -(TOP + PLOT_HEIGHT / 2.0), 20, 0.5, chart->y_title);
    cairo_restore(cairo);
    set_font(cairo, 13, true);
    draw_text(cairo, LEFT, TOP - 10, 0, chart->title);
}

static void stroke_as(cairo_t *cairo, const struct line *line)
{
    static const double dashes[][4] = { [LINE_DASHED] = { 6, 4, 6, 4 },
                                        [LINE_DOTTED] = { 1.5, 3, 1.5, 3 },
                                        [LINE_DASH_DOTTED] = { 7, 3, 1.5, 3 } };
    bool is_solid = line->style == LINE_SOLID;

    set_colour(cairo, line->colour);
    cairo_set_line_width(cairo, is_solid && !line->has_markers ? 2.2 : 1.4);
    cairo_set_dash(cairo, dashes[line->style], is_solid ? 0 : 4, 0);
    cairo_stroke(cairo);
    cairo_set_dash(cairo, NULL, 0, 0);
}

static void draw_marker(cairo_t *cairo, const struct line *line, double x, double y)
{
    if (!line->has_markers)
        return;
    cairo_arc(cairo, x, y, 2.6, 0, 2 * M_PI);
    cairo_fill(cairo);
}

static void draw_line(const struct frame *frame, const struct line *line)
{
    const struct vertex *end = line->vertices + line->count;

    for (const struct vertex *vertex = line->vertices; vertex < end; vertex++)
        cairo_line_to(frame->cairo, x_of(frame, log2(vertex->x)), y_of(frame, log2(vertex->y)));
    stroke_as(frame->cairo, line);
    for (const struct vertex *vertex = line->vertices; vertex < end; vertex++)
        draw_marker(frame->cairo, line, x_of(frame, log2(vertex->x)), y_of(frame, log2(vertex->y)));
}

static void draw_legend(cairo_t *cairo, const struct chart *chart)
{
    double step = fmin(LEGEND_STEP, (CHART_HEIGHT - TOP - 12.0) / (double)chart->count);
    double x = LEFT + PLOT_WIDTH + 12;

    set_font(cairo, fmin(11, step * 0.8), false);
    for (size_t i = 0; i < chart->count; i++) {
        double y = TOP + 6 + step * (double)i;

        cairo_move_to(cairo, x, y);
        cairo_rel_line_to(cairo, 22, 0);
        stroke_as(cairo, &chart->lines[i]);
        draw_marker(cairo, &chart->lines[i], x + 11, y);
        draw_text(cairo, x + 28, y + 4, 0, chart->lines[i].label);
    }
}

static cairo_status_t write_bytes(void *file, const unsigned char *bytes, unsigned size)
{
    return fwrite(bytes, 1, size, file) == size ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

int figure_write_png(FILE *file, const void *context)
{
    const struct figure *figure = context;
    size_t columns = figure->count > 16 ? 4 : MIN(figure->count, 2);
    double height = TITLE_HEIGHT + CHART_HEIGHT * ceil((double)figure->count / (double)columns);
    double scale = fmin(SCALE, PIXEL_MAX / height);
    cairo_surface_t *surface = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, (int)(scale * CHART_WIDTH * (double)columns), (int)(scale * height));
    cairo_t *cairo = cairo_create(surface);
    cairo_font_options_t *font_options = cairo_font_options_create();
    struct frame frame = { .cairo = cairo };

    /* Coloured fringes suit one screen, and spoil a picture that is scaled or printed. */
    cairo_font_options_set_antialias(font_options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(cairo, font_options);
    cairo_font_options_destroy(font_options);
    fit_axes(&frame, figure);
    cairo_set_source_rgb(cairo, 1, 1, 1);
    cairo_paint(cairo);
    cairo_scale(cairo, scale, scale);
    set_font(cairo, 15, true);
    draw_text(cairo, LEFT, 28, 0, figure->title);
    for (size_t i = 0; i < figure->count; i++) {
        const struct chart *chart = &figure->charts[i];
        size_t row = i / columns;

        cairo_save(cairo);
        cairo_translate(cairo, (double)(i % columns * CHART_WIDTH),
                        (double)(TITLE_HEIGHT + row * CHART_HEIGHT));
        draw_axes(&frame, chart);
        for (size_t j = chart->count; j-- > 0;)
            draw_line(&frame, &chart->lines[j]);
        draw_legend(cairo, chart);
        cairo_restore(cairo);
    }
    cairo_status_t status =
        cairo_status(cairo) ?: cairo_surface_write_to_png_stream(surface, write_bytes, file);
    int result = status == CAIRO_STATUS_WRITE_ERROR ? -errno : status ? -ENOMEM : 0;
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    return result;
}
