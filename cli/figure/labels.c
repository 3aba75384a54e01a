#include "cli/figure/labels.h"

#include <math.h>

enum { DIRECTIONS = 16, RINGS = 6, RING_STEP = 9 };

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

void label_draw(struct label_map *map, struct spot centre, double radius, const char *text,
                double font_size)
{
    cairo_t *cairo = map->frame->cairo;
    double least = INFINITY, best_angle = 0, best_distance = 0, nearest = radius + 3.5;

    canvas_set_font(cairo, font_size, false);
    double width = canvas_text_width(cairo, text);
    for (int place = 0; place < RINGS * DIRECTIONS; place++) {
        int ring = place / DIRECTIONS;
        double angle = 2 * M_PI * place / DIRECTIONS, distance = nearest + ring * RING_STEP;
        double cost =
            cost_of(map, box_at(towards(centre, angle, distance), angle, width, font_size));

        /* Near is better, and then level with the point. */
        cost += 12 * ring + 2 * fabs(sin(angle));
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
    take_box(map, box, COVERS_CONTENT);
}

/* Of a text of this height whose middle runs from one spot to the other. */
static double cost_along(const struct label_map *map, struct spot from, struct spot to,
                         double height)
{
    int steps = (int)ceil(hypot(to.x - from.x, to.y - from.y) / LABEL_CELL);
    double cost = 0, reach = height / 4;

    for (int step = 0; step <= steps; step++) {
        double x = from.x + (to.x - from.x) * step / steps;
        double y = from.y + (to.y - from.y) * step / steps;

        cost += fmin(cost_of(map, (struct box){ x - reach, y - reach, x + reach, y + reach }), 100);
    }
    return cost;
}

void label_draw_along(struct label_map *map, struct spot from, struct spot to, const char *text,
                      double font_size)
{
    cairo_t *cairo = map->frame->cairo;
    double heading = atan2(to.y - from.y, to.x - from.x),
           length = hypot(to.x - from.x, to.y - from.y);
    bool is_backwards = to.x < from.x;
    double slant = is_backwards ? heading - M_PI : heading, least = INFINITY;
    struct spot best = from;

    canvas_set_font(cairo, font_size, false);
    double width = canvas_text_width(cairo, text);
    for (int step = 1; step == 1 || step * 4 + width < length; step++) {
        struct spot on_line = towards(from, heading, step * 4 + (is_backwards ? width : 0));

        for (int side = -1; side <= 1; side += 2) {
            struct spot start = towards(on_line, slant + side * M_PI / 2, 0.78 * font_size);
            /* Under its line, a name could be taken for that of the next one. */
            double cost = cost_along(map, start, towards(start, slant, width), font_size) + step +
                          (side > 0 ? 60 : 0);

            best = cost < least ? start : best;
            least = fmin(least, cost);
        }
    }
    cairo_save(cairo);
    cairo_translate(cairo, best.x, best.y);
    cairo_rotate(cairo, slant);
    draw_with_halo(cairo, 0, 0.36 * font_size, text);
    cairo_restore(cairo);
    label_map_take(map, best, towards(best, slant, width), font_size / 3, COVERS_CONTENT);
}
