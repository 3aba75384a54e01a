#include "cli/figure/labels.h"

#include <math.h>

enum { DIRECTIONS = 24, RINGS = 8, RING_STEP = 7, CROSSING_COST = 500 };

struct box {
    double left, top, right, bottom;
};

static int cell_of(double coordinate)
{
    return (int)fmin(fmax(coordinate / LABEL_CELL, 0), LABEL_CELLS_MAX - 1);
}

static void take_box(struct label_map *map, struct box box, enum label_cost cost)
{
    for (int row = cell_of(box.top); row <= cell_of(box.bottom); row++) {
        for (int column = cell_of(box.left); column <= cell_of(box.right); column++) {
            if (map->cost[row][column] < cost)
                map->cost[row][column] = (unsigned char)cost;
        }
    }
}

void label_map_take(struct label_map *map, struct spot from, struct spot to, double radius,
                    enum label_cost cost)
{
    int steps = (int)ceil(hypot(to.x - from.x, to.y - from.y)) + 1;

    for (int step = 0; step <= steps; step++) {
        double x = from.x + (to.x - from.x) * step / steps;
        double y = from.y + (to.y - from.y) * step / steps;

        take_box(map, (struct box){ x - radius, y - radius, x + radius, y + radius }, cost);
    }
}

/* Infinite if the box covers content, or leaves the frame. */
static double cost_of(const struct label_map *map, struct box box)
{
    const struct frame *frame = map->frame;
    double cost = 0;

    if (box.left < frame->left + 1 || box.right > frame->left + frame->width - 1 ||
        box.top < frame->top + 1 || box.bottom > frame->top + frame->height - 1)
        return INFINITY;
    for (int row = cell_of(box.top); row <= cell_of(box.bottom); row++) {
        for (int column = cell_of(box.left); column <= cell_of(box.right); column++)
            cost += map->cost[row][column] == COVERS_CONTENT ? INFINITY : map->cost[row][column];
    }
    return cost;
}

/* Of what lies within `reach` of the segment. Content is dear, but not ruled out. */
static double cost_along(const struct label_map *map, struct spot from, struct spot to,
                         double reach)
{
    int steps = (int)ceil(hypot(to.x - from.x, to.y - from.y) / LABEL_CELL) + 1;
    double cost = 0;

    for (int step = 0; step <= steps; step++) {
        double x = from.x + (to.x - from.x) * step / steps;
        double y = from.y + (to.y - from.y) * step / steps;

        cost += fmin(cost_of(map, (struct box){ x - reach, y - reach, x + reach, y + reach }),
                     CROSSING_COST);
    }
    return cost;
}

static struct spot towards(struct spot centre, double angle, double distance)
{
    return (struct spot){ centre.x + distance * cos(angle), centre.y + distance * sin(angle) };
}

/* The box that touches `spot` with the side or corner that faces back along `angle`. */
static struct box box_at(struct spot spot, double angle, double width, double height)
{
    double left = spot.x - width * (1 - fmin(fmax(3 * cos(angle), -1), 1)) / 2;
    double top = spot.y - height * (1 - sin(angle)) / 2;

    return (struct box){ left, top, left + width, top + height };
}

static void draw_with_halo(cairo_t *cairo, double x, double baseline, const char *text)
{
    cairo_move_to(cairo, x, baseline);
    cairo_text_path(cairo, text);
    canvas_set_colour(cairo, COLOUR_PAPER);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    canvas_stroke(cairo, LINE_SOLID, 2);
    canvas_draw_text(cairo, x, baseline, 0, text);
}

void label_draw(struct label_map *map, struct disc disc, const char *text, double font_size)
{
    cairo_t *cairo = map->frame->cairo;
    struct spot centre = disc.centre;
    double radius = disc.radius;
    double least = INFINITY, best_angle = 0, best_distance = 0, nearest = radius + 3.5;

    canvas_set_font(cairo, font_size, false);
    double width = canvas_text_width(cairo, text);
    for (int place = disc.is_crowded ? DIRECTIONS : 0; place < RINGS * DIRECTIONS; place++) {
        int ring = place / DIRECTIONS;
        double angle = 2 * M_PI * place / DIRECTIONS, distance = nearest + ring * RING_STEP;
        double cost =
            cost_of(map, box_at(towards(centre, angle, distance), angle, width, font_size));

        /* A leader must not pass another point. Near is better, and then level with the point. */
        cost +=
            cost_along(map, towards(centre, angle, nearest), towards(centre, angle, distance), 1) /
            4;
        cost += 14 * ring + 4 * fabs(sin(angle));
        if (cost < least) {
            least = cost;
            best_angle = angle;
            best_distance = distance;
        }
    }
    if (isinf(least))
        return;
    struct box box =
        box_at(towards(centre, best_angle, best_distance), best_angle, width, font_size);
    if (best_distance > nearest) {
        struct spot from = towards(centre, best_angle, radius + 0.5);
        struct spot to = towards(centre, best_angle, best_distance - 1.5);

        cairo_move_to(cairo, from.x, from.y);
        cairo_line_to(cairo, to.x, to.y);
        canvas_set_colour(cairo, COLOUR_INK);
        canvas_stroke(cairo, LINE_SOLID, 0.35);
        label_map_take(map, from, to, 0, COVERS_CONTENT);
    }
    draw_with_halo(cairo, box.left, box.top + 0.78 * font_size, text);
    take_box(map, (struct box){ box.left - 3, box.top, box.right + 3, box.bottom }, COVERS_CONTENT);
}

void label_draw_above(struct label_map *map, struct spot end, const char *text, double font_size)
{
    canvas_set_font(map->frame->cairo, font_size, false);
    struct box box = box_at((struct spot){ end.x - 3, end.y - 1.5 - font_size / 2 }, M_PI,
                            canvas_text_width(map->frame->cairo, text), font_size);
    draw_with_halo(map->frame->cairo, box.left, box.top + 0.78 * font_size, text);
    take_box(map, box, COVERS_CONTENT);
}

void label_draw_along(struct label_map *map, struct spot from, struct spot to, const char *text,
                      double font_size)
{
    enum { STEP = 4, FIRST_STEP = 2, PADDING = 2 };
    cairo_t *cairo = map->frame->cairo;
    double heading = atan2(to.y - from.y, to.x - from.x),
           length = hypot(to.x - from.x, to.y - from.y);
    double least = INFINITY;
    struct spot best = from;

    canvas_set_font(cairo, font_size, false);
    double width = canvas_text_width(cairo, text);
    for (int step = FIRST_STEP; step == FIRST_STEP || step * STEP + width < length; step++) {
        struct spot start = towards(from, heading, step * STEP);
        double cost =
            cost_along(map, start, towards(start, heading, width), font_size / 4) + 10 * step;

        best = cost < least ? start : best;
        least = fmin(least, cost);
    }
    cairo_save(cairo);
    cairo_translate(cairo, best.x, best.y);
    cairo_rotate(cairo, heading);
    cairo_rectangle(cairo, -PADDING, -1, width + 2 * PADDING, 2);
    canvas_set_colour(cairo, COLOUR_PAPER);
    cairo_fill(cairo);
    draw_with_halo(cairo, 0, 0.36 * font_size, text);
    cairo_restore(cairo);
    label_map_take(map, best, towards(best, heading, width), font_size / 3, COVERS_CONTENT);
}
