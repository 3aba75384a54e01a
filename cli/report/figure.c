/* Draws the report as a figure, whose text stays legible when scaled to one column of a paper. */
#include <stdlib.h>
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
#define KEY_STEP 9.5
#define NOTE_STEP 8.5
#define PIXELS_PER_POINT (400 / 72.0)

enum { ROOM_FOR_NAME = 16, ROOM_FOR_NUMBER = 11 }; /* points between two centres */
enum { SHORT_NAME_BYTES = 24, HALF_ROW_BYTES = 32, KEY_NAME_CHARACTERS = 60 };
enum { NAMED_MAX = 50, HEADROOMS_DRAWN = 3 };

struct drawing {
    struct scene scene;
    struct frame frame; /* without its cairo */
    size_t named_count; /* of the first points, those that are plotted get a name */
    size_t key_rows;    /* 0 if the names stand beside the points */
};

static void fit_axes(const struct scene *scene, struct frame *frame)
{
    frame->x = frame->y = (struct axis){ INFINITY, -INFINITY };
    for (size_t i = 0; i < scene->report->ranking.count; i++) {
        const struct point *point = scene->report->ranking.items[i].point;
        struct value_range x = point_shown_range(point, MEASURE_INTENSITY);
        struct value_range y = point_shown_range(point, MEASURE_FLOPS_PER_SECOND);

        if (!point_is_drawn(point))
            continue;
        axis_widen(&frame->x, x.least, 1);
        axis_widen(&frame->x, x.most, 1);
        axis_widen(&frame->y, y.least, 0.7);
        axis_widen(&frame->y, y.most, 0.7);
    }
    if (!scene->has_roof)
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

static struct phrase title_of(const struct roof_line *line, const char *unit)
{
    struct phrase title;

    snprintf(title.text, sizeof(title.text), "%s %.24s %s", line->name,
             phrase_for_number(line->rate).text, unit);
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
            label_draw_above(map, from,
                             title_of(line, scene->is_of_flops ? "GFLOP/s" : "Ginstr/s").text,
                             LABEL_SIZE);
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

static struct spot centre_of(const struct frame *frame, const struct point *point)
{
    struct value_range x = point_shown_range(point, MEASURE_INTENSITY);
    struct value_range y = point_shown_range(point, MEASURE_FLOPS_PER_SECOND);

    return spot_of(frame, sqrt(x.least * x.most), sqrt(y.least * y.most));
}

static double radius_of(const struct scene *scene, const struct point *point)
{
    return fmax(5 * sqrt(point_ratio(point->runtime_s, scene->longest_s)), 1.5);
}

/* A dotted line from the point up to its limit. */
static void draw_headroom(struct label_map *map, const struct analysed_point *analysed)
{
    const struct frame *frame = map->frame;
    struct spot from = centre_of(frame, analysed->point);
    double limit = analysed->point->flops_per_second / 1e9 * analysed->verdict.headroom;
    struct spot to = { from.x, fmax(frame_y(frame, limit), frame->top) };
    const struct roof_line stem = { .colour = COLOUR_INK, .style = LINE_DOTTED };

    draw_segment(map, &stem, from, to, 0.6);
    draw_segment(map, &(struct roof_line){ .colour = COLOUR_INK }, (struct spot){ to.x - 2, to.y },
                 (struct spot){ to.x + 2, to.y }, 0.6);
}

static void draw_point(const struct scene *scene, struct label_map *map,
                       const struct analysed_point *analysed)
{
    cairo_t *cairo = map->frame->cairo;
    struct spot centre = centre_of(map->frame, analysed->point);
    double radius = radius_of(scene, analysed->point), half_side = radius * sqrt(M_PI) / 2;
    bool is_hollow = analysed->point->quality;

    if (scene->has_roof && !scene_shows_roof_of(scene, analysed))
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

/* An empty box around all the places where the point can be. */
static void draw_range(struct label_map *map, const struct point *point)
{
    const double half_height = 2;
    cairo_t *cairo = map->frame->cairo;
    struct value_range x = point_shown_range(point, MEASURE_INTENSITY);
    struct value_range y = point_shown_range(point, MEASURE_FLOPS_PER_SECOND);
    struct spot low = spot_of(map->frame, x.least, y.least);
    struct spot high = spot_of(map->frame, x.most, y.most);

    cairo_rectangle(cairo, low.x, high.y - half_height, high.x - low.x,
                    low.y - high.y + 2 * half_height);
    canvas_set_colour(cairo, COLOUR_INK);
    canvas_stroke(cairo, LINE_SOLID, 0.6);
    label_map_take(map, low, (struct spot){ high.x, low.y }, half_height, COVERS_CONTENT);
    label_map_take(map, (struct spot){ low.x, high.y }, high, half_height, COVERS_CONTENT);
}

static struct phrase name_of(const struct analysed_point *analysed)
{
    const struct point *point = analysed->point;
    char *title = strcmp(point->name, WHOLE_RUN_NAME) == 0 ? NULL : point_title(point);
    struct phrase name = phrase_for_name(title ?: point->label, KEY_NAME_CHARACTERS);

    free(title);
    return name;
}

static bool has_neighbour(const struct drawing *drawing, const struct point *point, double distance)
{
    const struct ranking *ranking = &drawing->scene.report->ranking;
    struct spot centre = centre_of(&drawing->frame, point);

    for (size_t i = 0; i < ranking->count; i++) {
        const struct point *other = ranking->items[i].point;
        struct spot spot = centre_of(&drawing->frame, other);

        if (other != point && hypot(spot.x - centre.x, spot.y - centre.y) < distance)
            return true;
    }
    return false;
}

/* Names beside the points read best, until they are long or the points are close. */
static void plan_key(struct drawing *drawing)
{
    const struct report *report = drawing->scene.report;
    size_t entries = 0, longest = 0;
    bool is_crowded = false;

    drawing->named_count = MIN(MIN(report->ranking.count, report->top), NAMED_MAX);
    for (size_t i = 0; i < drawing->named_count; i++) {
        const struct analysed_point *analysed = &report->ranking.items[i];

        if (!point_is_drawn(analysed->point))
            continue;
        entries++;
        longest = MAX(longest, strlen(name_of(analysed).text));
        is_crowded |= has_neighbour(drawing, analysed->point, ROOM_FOR_NAME);
    }
    size_t columns = longest > HALF_ROW_BYTES ? 1 : 2;
    if (is_crowded || longest > SHORT_NAME_BYTES)
        drawing->key_rows = (entries + columns - 1) / columns;
}

static void draw_key_entry(const struct drawing *drawing, cairo_t *cairo, size_t entry,
                           const char *number, const char *name)
{
    size_t column = entry / drawing->key_rows;
    double x = LEFT + 9 + (double)column * PLOT_WIDTH / 2;
    double baseline = NOTES_TOP + 1 + KEY_STEP * (double)(entry % drawing->key_rows);

    canvas_set_font(cairo, LABEL_SIZE, false);
    canvas_draw_text(cairo, x, baseline, 1, number);
    canvas_draw_text(cairo, x + 5, baseline, 0, name);
}

static void name_points(const struct drawing *drawing, struct label_map *map)
{
    for (size_t rank = 0, entry = 0; rank < drawing->named_count; rank++) {
        const struct analysed_point *analysed = &drawing->scene.report->ranking.items[rank];
        char number[24];

        if (!point_is_drawn(analysed->point))
            continue;
        snprintf(number, sizeof(number), "%zu", rank + 1);
        label_draw(map,
                   (struct disc){ centre_of(map->frame, analysed->point),
                                  radius_of(&drawing->scene, analysed->point),
                                  has_neighbour(drawing, analysed->point, ROOM_FOR_NUMBER) },
                   drawing->key_rows ? number : name_of(analysed).text, LABEL_SIZE);
        if (drawing->key_rows)
            draw_key_entry(drawing, map->frame->cairo, entry++, number, name_of(analysed).text);
    }
}

static double note_baseline(const struct drawing *drawing, size_t note)
{
    return NOTES_TOP + (drawing->key_rows ? 4 + KEY_STEP * (double)drawing->key_rows : 0) +
           NOTE_STEP * (double)note;
}

static void draw(cairo_t *cairo, const void *context)
{
    const struct drawing *drawing = context;
    const struct scene *scene = &drawing->scene;
    const struct analysed_point *points = scene->report->ranking.items;
    struct frame frame = drawing->frame;
    struct label_map map = { .frame = &frame };

    frame.cairo = cairo;
    if (scene->is_of_flops)
        frame_draw_axes(&frame, INTENSITY_TITLE, "Performance (GFLOP/s)", false);
    else
        frame_draw_axes(&frame, "Instruction intensity (instructions/Byte)",
                        "Performance (Ginstr/s)", false);
    draw_roof(scene, &map, false);
    for (size_t i = 0; i < MIN(drawing->named_count, HEADROOMS_DRAWN); i++) {
        if (point_is_plotted(points[i].point) && scene_shows_roof_of(scene, &points[i]) &&
            points[i].verdict.headroom > 1)
            draw_headroom(&map, &points[i]);
    }
    for (size_t i = 0; i < scene->report->ranking.count; i++) {
        if (point_is_plotted(points[i].point))
            draw_point(scene, &map, &points[i]);
        else if (point_is_plotted_as_range(points[i].point))
            draw_range(&map, points[i].point);
    }
    draw_roof(scene, &map, true);
    name_points(drawing, &map);
    canvas_set_font(cairo, NOTE_SIZE, false);
    for (size_t i = 0; i < scene->note_count; i++)
        canvas_draw_text(cairo, LEFT, note_baseline(drawing, i), 0, scene->notes[i].text);
}

static int write_figure(FILE *file, const struct report *report, enum picture_format format)
{
    struct drawing drawing = { .frame = { .left = LEFT,
                                          .top = TOP,
                                          .width = PLOT_WIDTH,
                                          .height = PLOT_HEIGHT,
                                          .font_size = TICK_SIZE } };

    scene_compose(report, &drawing.scene);
    fit_axes(&drawing.scene, &drawing.frame);
    plan_key(&drawing);
    return picture_write(
        &(struct picture){ .format = format,
                           .width = WIDTH,
                           .height = ceil(note_baseline(&drawing, drawing.scene.note_count) - 3),
                           .pixels_per_point = PIXELS_PER_POINT,
                           .draw = draw,
                           .context = &drawing },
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
