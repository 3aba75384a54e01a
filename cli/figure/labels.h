/* Places the names of points so that they cover neither each other nor what else is drawn. */
#pragma once

#include "cli/figure/canvas.h"

enum { LABEL_CELL = 1, LABEL_CELLS_MAX = 384 };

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

struct disc {
    struct spot centre;
    double radius;
    bool is_crowded; /* a name beside it could be taken for that of another */
};

/* Draws the text beside the disc, with a leader if that is crowded or the text has to keep its
 * distance. Draws nothing if it would cover something wherever it went. */
void label_draw(struct label_map *map, struct disc disc, const char *text, double font_size);

/* Draws the text above the level line that ends at `end`. */
void label_draw_above(struct label_map *map, struct spot end, const char *text, double font_size);

/* Draws the text into a gap in the rising segment, where it cannot be taken for that of a line
 * close by: near `from`, unless that place is taken. */
void label_draw_along(struct label_map *map, struct spot from, struct spot to, const char *text,
                      double font_size);
