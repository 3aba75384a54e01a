/* What all figures share: the file formats, the colours, text and log-log axes. Lengths are in
 * points. */
#pragma once

#include <cairo.h>
#include <stdbool.h>
#include <stdio.h>

#define INTENSITY_TITLE "Arithmetic intensity (FLOP/Byte)"

enum picture_format { PICTURE_SVG, PICTURE_PNG, PICTURE_PDF };

struct picture {
    enum picture_format format;
    double width, height;
    double pixels_per_point; /* of a PNG */
    void (*draw)(cairo_t *cairo, const void *context);
    const void *context;
};

/* Returns 0 or -errno. */
int picture_write(const struct picture *picture, FILE *file);

/* The colours below COLOUR_COUNT tell lines apart. */
enum { COLOUR_COUNT = 8, COLOUR_INK = COLOUR_COUNT, COLOUR_GREY, COLOUR_GRID, COLOUR_PAPER };

enum line_style { LINE_SOLID, LINE_DASHED, LINE_DOTTED, LINE_DASH_DOTTED };

void canvas_set_colour(cairo_t *cairo, unsigned colour);
void canvas_set_font(cairo_t *cairo, double size, bool is_bold);

/* Strokes the path in the current colour. */
void canvas_stroke(cairo_t *cairo, enum line_style style, double width);

/* Text must be valid UTF-8. */
double canvas_text_width(cairo_t *cairo, const char *text);

/* In ink. `anchor` is the part of the text's width that lies left of x. */
void canvas_draw_text(cairo_t *cairo, double x, double baseline, double anchor, const char *text);

/* Powers of two. */
struct axis {
    double low, high;
};

/* Extends it to the whole power that is at least `margin` powers beyond the value. */
void axis_widen(struct axis *axis, double value, double margin);

struct frame {
    cairo_t *cairo;
    struct axis x, y;
    double left, top, width, height;
    double font_size; /* of the ticks */
};

/* Where a value, above 0, is drawn. */
double frame_x(const struct frame *frame, double value);
double frame_y(const struct frame *frame, double value);

void frame_draw_axes(const struct frame *frame, const char *x_title, const char *y_title,
                     bool x_is_bytes);
