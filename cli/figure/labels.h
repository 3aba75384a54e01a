/* Places the names of points so that they cover neither each other nor what else is drawn. */
#pragma once

#include "cli/figure/canvas.h"

enum { LABEL_CELL = 2, LABEL_CELLS_MAX = 256 };

/* Which squares of LABEL_CELL points are taken. Zero all but the frame to start. */
struct label_map {
    const struct frame *frame;
    unsigned char cost[LABEL_CELLS_MAX][LABEL_CELLS_MAX];
};

/* Crossing a line is a blemish; covering text or a point loses something. */
enum label_cost { COVERS_LINE = 1, COVERS_CONTENT = 40 };

struct spot {
    double x, y;
};

/* Takes what lies within `radius` of the segment. */
void label_map_take(struct label_map *map, struct spot from, struct spot to, double radius,
                    enum label_cost cost);

/* Draws the text beside the disc, with a leader if it has to keep its distance. Draws nothing if it
 * would cover something wherever it went. */
void label_draw(struct label_map *map, struct spot centre, double radius, const char *text,
                double font_size);

/* Draws the text along the segment: above it and near `from`, unless that place is taken. */
void label_draw_along(struct label_map *map, struct spot from, struct spot to, const char *text,
                      double font_size);
