#include "cli/bench/output/chart.h"

#include <math.h>
#include <sys/param.h>

/* In points; the picture has SCALE pixels for each. */
enum {
    CHART_WIDTH = 700,
    CHART_HEIGHT = 400,
    TITLE_HEIGHT = 44,
    LEFT = 64,
    TOP = 32,
    PLOT_WIDTH = 420,
    PLOT_HEIGHT = 310,
    FONT_SIZE = 11,
    LEGEND_STEP = 19,
    PIXEL_MAX = 16000,
};
#define SCALE 1.5

static void fit_axes(struct frame *frame, const struct figure *figure)
{
    frame->x = frame->y = (struct axis){ INFINITY, -INFINITY };
    for (const struct chart *chart = figure->charts; chart < figure->charts + figure->count;
         chart++) {
        for (const struct line *line = chart->lines; line < chart->lines + chart->count; line++) {
            for (size_t i = 0; i < line->count; i++) {
                axis_widen(&frame->x, line->vertices[i].x, line->has_markers ? 0.1 : 0);
                axis_widen(&frame->y, line->vertices[i].y, 0.1);
            }
        }
    }
}

static void stroke_as(cairo_t *cairo, const struct line *line)
{
    canvas_set_colour(cairo, line->colour);
    canvas_stroke(cairo, line->style, line->style == LINE_SOLID && !line->has_markers ? 2.2 : 1.4);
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
        cairo_line_to(frame->cairo, frame_x(frame, vertex->x), frame_y(frame, vertex->y));
    stroke_as(frame->cairo, line);
    for (const struct vertex *vertex = line->vertices; vertex < end; vertex++)
        draw_marker(frame->cairo, line, frame_x(frame, vertex->x), frame_y(frame, vertex->y));
}

static void draw_legend(cairo_t *cairo, const struct chart *chart)
{
    double step = fmin(LEGEND_STEP, (CHART_HEIGHT - TOP - 12.0) / (double)chart->count);
    double x = LEFT + PLOT_WIDTH + 12;

    canvas_set_font(cairo, fmin(FONT_SIZE, step * 0.8), false);
    for (size_t i = 0; i < chart->count; i++) {
        double y = TOP + 6 + step * (double)i;

        cairo_move_to(cairo, x, y);
        cairo_rel_line_to(cairo, 22, 0);
        stroke_as(cairo, &chart->lines[i]);
        draw_marker(cairo, &chart->lines[i], x + 11, y);
        canvas_draw_text(cairo, x + 28, y + 4, 0, chart->lines[i].label);
    }
}

static size_t columns_of(const struct figure *figure)
{
    return figure->count > 16 ? 4 : MIN(figure->count, 2);
}

static void draw_figure(cairo_t *cairo, const void *context)
{
    const struct figure *figure = context;
    size_t columns = columns_of(figure);
    struct frame frame = { .cairo = cairo,
                           .left = LEFT,
                           .top = TOP,
                           .width = PLOT_WIDTH,
                           .height = PLOT_HEIGHT,
                           .font_size = FONT_SIZE };

    fit_axes(&frame, figure);
    canvas_set_font(cairo, 15, true);
    canvas_draw_text(cairo, LEFT, 28, 0, figure->title);
    for (size_t i = 0; i < figure->count; i++) {
        const struct chart *chart = &figure->charts[i];
        size_t row = i / columns;

        cairo_save(cairo);
        cairo_translate(cairo, (double)(i % columns * CHART_WIDTH),
                        (double)(TITLE_HEIGHT + row * CHART_HEIGHT));
        frame_draw_axes(&frame, chart->x_title, chart->y_title, chart->x_is_bytes);
        canvas_set_font(cairo, 13, true);
        canvas_draw_text(cairo, LEFT, TOP - 10, 0, chart->title);
        for (size_t j = chart->count; j-- > 0;)
            draw_line(&frame, &chart->lines[j]);
        draw_legend(cairo, chart);
        cairo_restore(cairo);
    }
}

int figure_write_png(FILE *file, const void *context)
{
    const struct figure *figure = context;
    double columns = (double)columns_of(figure);
    double height = TITLE_HEIGHT + CHART_HEIGHT * ceil((double)figure->count / columns);

    return picture_write(&(struct picture){ .format = PICTURE_PNG,
                                            .width = CHART_WIDTH * columns,
                                            .height = height,
                                            .pixels_per_point = fmin(SCALE, PIXEL_MAX / height),
                                            .draw = draw_figure,
                                            .context = figure },
                         file);
}
