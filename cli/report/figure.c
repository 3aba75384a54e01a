/* Draws the report as a figure, whose text stays legible when scaled to one column of a paper. */
#include <string.h>
#include <sys/param.h>

#include "cli/figure/labels.h"
#include "cli/report/formats.h"
#include "cli/report/scene.h"

/* In points. */
enum { WIDTH = 360, LEFT = 48, TOP = 8, PLOT_WIDTH = 302, PLOT_HEIGHT = 214, NOTES_TOP = 266 };
#define TICK_SIZE 8.5
#define LABEL_SIZE 7
#define NOTE_SIZE 6.5
#define NOTE_STEP 8.5
#define PIXELS_PER_POINT (400 / 72.0)

enum { NAME_MAX_CHARACTERS = 34, CROWDED_DISTANCE = 22, HEADROOMS_DRAWN = 3 };

static void fit_axes(const struct scene *scene, struct frame *frame)
{
    frame->x = frame->y = (struct axis){ INFINITY, -INFINITY };
    for (size_t i = 0; i < scene->analysis->count; i++) {
        const struct mark *mark = scene->analysis->points[i].mark;

        if (mark_is_plotted(mark)) {
            axis_widen(&frame->x, mark->intensity, 1);
            axis_widen(&frame->y, mark->flops_per_second / 1e9, 0.7);
        }
    }
    if (!scene->leader)
        return;
    /* The slopes need room for their names on the left, and the peaks on the right. */
    axis_widen(&frame->x, scene->top_peak / scene->top_slope, 3.5);
    axis_widen(&frame->y, scene->top_peak, 0.7);
    for (size_t i = 0; i < scene->slope_count; i++) {
        axis_widen(&frame->x, scene->top_peak / scene->slopes[i].rate, 1.5);
        axis_widen(&frame->y, scene->slopes[i].rate * exp2(frame->x.low), 0);
    }
}

static struct spot spot_of(const struct frame *frame, double intensity, double gflops)
{
    return (struct spot){ frame_x(frame, intensity), frame_y(frame, gflops) };
}

static void draw_segment(struct label_map *map, const struct roof_line *line, struct spot from,
                         struct spot to, double width)
{
    cairo_t *cairo = map->frame->cairo;

    cairo_move_to(cairo, from.x, from.y);
    cairo_line_to(cairo, to.x, to.y);
    canvas_set_colour(cairo, line->colour);
    canvas_stroke(cairo, line->style, width);
    label_map_take(map, from, to, 0, COVERS_LINE);
}

static void draw_roof_line(struct label_map *map, const struct roof_line *line, struct spot from,
                           struct spot to)
{
    draw_segment(map, line, from, to, line->style == LINE_SOLID ? 1.4 : 0.9);
}

static struct words title_of(const struct roof_line *line, const char *unit)
{
    struct words title;

    snprintf(title.text, sizeof(title.text), "%s %.24s %s", line->name,
             words_for_number(line->rate).text, unit);
    return title;
}

/* The names come after the points, so that they can keep clear of them. */
static void draw_roof(const struct scene *scene, struct label_map *map, bool draws_names)
{
    const struct frame *frame = map->frame;
    double left = exp2(frame->x.low), right = exp2(frame->x.high);

    for (size_t i = 0; i < scene->peak_count; i++) {
        const struct roof_line *line = &scene->peaks[i];
        struct spot from = spot_of(frame, right, line->rate);
        struct spot to = spot_of(frame, fmax(line->rate / scene->top_slope, left), line->rate);

        if (draws_names)
            label_draw_above(map, from, title_of(line, "GFLOP/s").text, LABEL_SIZE);
        else
            draw_roof_line(map, line, from, to);
    }
    for (size_t i = 0; i < scene->slope_count; i++) {
        const struct roof_line *line = &scene->slopes[i];
        struct spot from = spot_of(frame, left, line->rate * left);
        struct spot to = spot_of(frame, scene->top_peak / line->rate, scene->top_peak);

        if (draws_names)
            label_draw_along(map, from, to, title_of(line, "GB/s").text, LABEL_SIZE);
        else
            draw_roof_line(map, line, from, to);
    }
}

static struct spot centre_of(const struct frame *frame, const struct mark *mark)
{
    return spot_of(frame, mark->intensity, mark->flops_per_second / 1e9);
}

static double radius_of(const struct scene *scene, const struct mark *mark)
{
    return fmax(5 * sqrt(point_ratio(mark->seconds, scene->longest_s)), 1.5);
}

/* A dotted line from the point up to its limit. */
static void draw_headroom(struct label_map *map, const struct ranked_point *point)
{
    const struct frame *frame = map->frame;
    struct spot from = centre_of(frame, point->mark);
    double limit = point->mark->flops_per_second / 1e9 * point->verdict.headroom;
    struct spot to = { from.x, fmax(frame_y(frame, limit), frame->top) };
    const struct roof_line stem = { .colour = COLOUR_INK, .style = LINE_DOTTED };

    draw_segment(map, &stem, from, to, 0.6);
    draw_segment(map, &(struct roof_line){ .colour = COLOUR_INK }, (struct spot){ to.x - 2, to.y },
                 (struct spot){ to.x + 2, to.y }, 0.6);
}

static void draw_point(const struct scene *scene, struct label_map *map,
                       const struct ranked_point *point)
{
    cairo_t *cairo = map->frame->cairo;
    struct spot centre = centre_of(map->frame, point->mark);
    double radius = radius_of(scene, point->mark), half_side = radius * sqrt(M_PI) / 2;
    bool is_hollow = point->mark->quality;

    if (scene->leader && !scene_shows_roof_of(scene, point))
        cairo_rectangle(cairo, centre.x - half_side, centre.y - half_side, 2 * half_side,
                        2 * half_side);
    else
        cairo_arc(cairo, centre.x, centre.y, radius, 0, 2 * M_PI);
    canvas_set_colour(cairo, is_hollow ? COLOUR_PAPER : COLOUR_INK);
    cairo_fill_preserve(cairo);
    canvas_set_colour(cairo, is_hollow ? COLOUR_INK : COLOUR_PAPER);
    canvas_stroke(cairo, LINE_SOLID, is_hollow ? 0.9 : 0.5);
    label_map_take(map, centre, centre, radius, COVERS_CONTENT);
}

static void name_point(const struct scene *scene, struct label_map *map,
                       const struct ranked_point *point)
{
    const struct marks *marks = scene->analysis->marks;
    const char *name = strcmp(point->name, WHOLE_RUN_NAME) == 0 ? point->mark->label : point->name;
    struct disc disc = { centre_of(map->frame, point->mark),
                         .radius = radius_of(scene, point->mark) };

    for (const struct mark *other = marks->items; other < marks->items + marks->count; other++) {
        struct spot spot = centre_of(map->frame, other);

        disc.is_crowded |= other != point->mark &&
                           hypot(spot.x - disc.centre.x, spot.y - disc.centre.y) < CROWDED_DISTANCE;
    }
    label_draw(map, disc, words_for_name(name, NAME_MAX_CHARACTERS).text, LABEL_SIZE);
}

static void draw_scene(cairo_t *cairo, const void *context)
{
    const struct scene *scene = context;
    const struct analysis *analysis = scene->analysis;
    const struct ranked_point *named_end = analysis->points + MIN(analysis->count, analysis->top);
    struct frame frame = { cairo,
                           .left = LEFT,
                           .top = TOP,
                           .width = PLOT_WIDTH,
                           .height = PLOT_HEIGHT,
                           .font_size = TICK_SIZE };
    struct label_map map = { .frame = &frame };

    fit_axes(scene, &frame);
    frame_draw_axes(&frame, INTENSITY_TITLE, "Performance (GFLOP/s)", false);
    draw_roof(scene, &map, false);
    for (const struct ranked_point *point = analysis->points;
         point < named_end && point < analysis->points + HEADROOMS_DRAWN; point++) {
        if (mark_is_plotted(point->mark) && scene_shows_roof_of(scene, point) &&
            point->verdict.headroom > 1)
            draw_headroom(&map, point);
    }
    for (size_t i = 0; i < analysis->count; i++) {
        if (mark_is_plotted(analysis->points[i].mark))
            draw_point(scene, &map, &analysis->points[i]);
    }
    draw_roof(scene, &map, true);
    for (const struct ranked_point *point = analysis->points; point < named_end; point++) {
        if (mark_is_plotted(point->mark))
            name_point(scene, &map, point);
    }
    canvas_set_font(cairo, NOTE_SIZE, false);
    for (size_t i = 0; i < scene->note_count; i++)
        canvas_draw_text(cairo, LEFT + PLOT_WIDTH, NOTES_TOP + NOTE_STEP * (double)i, 1,
                         scene->notes[i].text);
}

static int write_figure(FILE *file, const struct analysis *analysis, enum picture_format format)
{
    struct scene scene;

    scene_compose(analysis, &scene);
    return picture_write(
        &(struct picture){ .format = format,
                           .width = WIDTH,
                           .height = ceil(NOTES_TOP - 3 + NOTE_STEP * (double)scene.note_count),
                           .pixels_per_point = PIXELS_PER_POINT,
                           .draw = draw_scene,
                           .context = &scene },
        file);
}

int report_write_svg(FILE *file, const void *context)
{
    return write_figure(file, context, PICTURE_SVG);
}

int report_write_png(FILE *file, const void *context)
{
    return write_figure(file, context, PICTURE_PNG);
}

int report_write_pdf(FILE *file, const void *context)
{
    return write_figure(file, context, PICTURE_PDF);
}
