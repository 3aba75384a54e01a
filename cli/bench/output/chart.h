/* A figure of log-log line charts, drawn with cairo. */
#pragma once

#include "cli/figure/canvas.h"

struct vertex {
    double x, y; /* above 0 */
};

struct line {
    char label[64];
    unsigned colour;
    enum line_style style;
    bool has_markers;
    struct vertex *vertices;
    size_t count;
};

struct chart {
    char title[96];
    const char *x_title, *y_title;
    bool x_is_bytes;
    struct line *lines;
    size_t count;
};

/* Its charts share their axes' ranges, so that they can be compared. */
struct figure {
    const char *title; /* valid UTF-8 */
    struct chart *charts;
    size_t count;
};

/* Writes the `struct figure` at `context` as a PNG. Returns 0 or -errno. */
int figure_write_png(FILE *file, const void *context);
