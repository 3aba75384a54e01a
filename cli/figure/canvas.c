#include "cli/figure/canvas.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "common/base/bundle.h"
#include "common/console/units.h"

/* Okabe and Ito's colours, which colour-blind readers can tell apart, then the neutral ones. */
static const uint32_t colours[] = { 0x0072b2, 0x009e73, 0xe69f00, 0xcc79a7, 0xd55e00, 0x56b4e9,
                                    0x7a5195, 0x8c6d31, 0x222222, 0x8a8a8a, 0xe6e6e6, 0xffffff };

static cairo_status_t write_bytes(void *file, const unsigned char *bytes, unsigned size)
{
    return fwrite(bytes, 1, size, file) == size ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static cairo_surface_t *create_surface(const struct picture *picture, FILE *file)
{
    double scale = picture->pixels_per_point;
    cairo_surface_t *surface;

    if (picture->format == PICTURE_PDF)
        return cairo_pdf_surface_create_for_stream(write_bytes, file, picture->width,
                                                   picture->height);
    if (picture->format == PICTURE_SVG) {
        surface =
            cairo_svg_surface_create_for_stream(write_bytes, file, picture->width, picture->height);
        cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PT);
        return surface;
    }
    surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(scale * picture->width),
                                         (int)(scale * picture->height));
    cairo_surface_set_device_scale(surface, scale, scale);
    return surface;
}

/* A host may have no font, and the bundled fontconfig would not know where to look for one. */
static void use_bundled_font(void)
{
    char path[PATH_MAX];

    if (bundle_find("fonts.conf", path) == 0)
        setenv("FONTCONFIG_FILE", path, 0);
}

int picture_write(const struct picture *picture, FILE *file)
{
    use_bundled_font();
    cairo_surface_t *surface = create_surface(picture, file);
    cairo_t *cairo = cairo_create(surface);
    cairo_font_options_t *font_options = cairo_font_options_create();

    /* Coloured fringes and hinting suit one screen, and spoil a picture that is scaled or printed.
     */
    cairo_font_options_set_antialias(font_options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_metrics(font_options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(cairo, font_options);
    cairo_font_options_destroy(font_options);
    canvas_set_colour(cairo, COLOUR_PAPER);
    cairo_paint(cairo);
    picture->draw(cairo, picture->context);

    cairo_status_t status = cairo_status(cairo);
    if (status == CAIRO_STATUS_SUCCESS && picture->format == PICTURE_PNG)
        status = cairo_surface_write_to_png_stream(surface, write_bytes, file);
    cairo_destroy(cairo);
    cairo_surface_finish(surface);
    status = status ?: cairo_surface_status(surface);
    int result = status == CAIRO_STATUS_WRITE_ERROR ? -(errno ?: EIO) : status ? -ENOMEM : 0;
    cairo_surface_destroy(surface);
    return result;
}

void canvas_set_colour(cairo_t *cairo, unsigned colour)
{
    uint32_t rgb = colours[colour];

    cairo_set_source_rgb(cairo, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0);
}

void canvas_set_font(cairo_t *cairo, double size, bool is_bold)
{
    cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, size);
}

void canvas_stroke(cairo_t *cairo, enum line_style style, double width)
{
    static const double dashes[][4] = { [LINE_DASHED] = { 6, 4, 6, 4 },
                                        [LINE_DOTTED] = { 1.5, 3, 1.5, 3 },
                                        [LINE_DASH_DOTTED] = { 7, 3, 1.5, 3 } };
    double scaled[4];

    for (size_t i = 0; i < 4; i++)
        scaled[i] = dashes[style][i] * width / 1.4;
    cairo_set_line_width(cairo, width);
    cairo_set_dash(cairo, scaled, style == LINE_SOLID ? 0 : 4, 0);
    cairo_stroke(cairo);
    cairo_set_dash(cairo, NULL, 0, 0);
}

double canvas_text_width(cairo_t *cairo, const char *text)
{
    cairo_text_extents_t extents;

    cairo_text_extents(cairo, text, &extents);
    return extents.x_advance;
}

void canvas_draw_text(cairo_t *cairo, double x, double baseline, double anchor, const char *text)
{
    cairo_move_to(cairo, x - anchor * canvas_text_width(cairo, text), baseline);
    canvas_set_colour(cairo, COLOUR_INK);
    cairo_show_text(cairo, text);
    cairo_new_path(cairo);
}

void axis_widen(struct axis *axis, double value, double margin)
{
    axis->low = fmin(axis->low, floor(log2(value) - margin));
    axis->high = fmax(axis->high, ceil(log2(value) + margin));
}

double frame_x(const struct frame *frame, double value)
{
    return frame->left +
           frame->width * (log2(value) - frame->x.low) / (frame->x.high - frame->x.low);
}

double frame_y(const struct frame *frame, double value)
{
    return frame->top +
           frame->height * (frame->y.high - log2(value)) / (frame->y.high - frame->y.low);
}

static struct size_text tick_label(int power, bool is_bytes)
{
    enum { WRITTEN_OUT_MAX = 13 };
    struct size_text label;

    if (is_bytes && power >= 0)
        return size_format(UINT64_C(1) << power);
    if (abs(power) > WRITTEN_OUT_MAX)
        snprintf(label.text, sizeof(label.text), "2^%d", power);
    else
        snprintf(label.text, sizeof(label.text), "%s%d", power < 0 ? "1/" : "", 1 << abs(power));
    return label;
}

static void draw_rule(const struct frame *frame, double x, double y, double width, double height)
{
    canvas_set_colour(frame->cairo, COLOUR_GRID);
    cairo_move_to(frame->cairo, x, y);
    cairo_rel_line_to(frame->cairo, width, height);
    canvas_stroke(frame->cairo, LINE_SOLID, frame->font_size / 14);
}

void frame_draw_axes(const struct frame *frame, const char *x_title, const char *y_title,
                     bool x_is_bytes)
{
    cairo_t *cairo = frame->cairo;
    double em = frame->font_size, bottom = frame->top + frame->height;
    int x_step =
        (int)ceil((frame->x.high - frame->x.low) * em * (x_is_bytes ? 5.4 : 3.4) / frame->width);
    int y_step = (int)ceil((frame->y.high - frame->y.low) * em * 1.3 / frame->height);

    canvas_set_font(cairo, em, false);
    for (int power = (int)frame->x.low; power <= frame->x.high; power++) {
        double x = frame_x(frame, exp2(power));

        draw_rule(frame, x, frame->top, 0, frame->height);
        if (power % x_step == 0)
            canvas_draw_text(cairo, x, bottom + 1.45 * em, 0.5, tick_label(power, x_is_bytes).text);
    }
    for (int power = (int)frame->y.low; power <= frame->y.high; power++) {
        double y = frame_y(frame, exp2(power));

        draw_rule(frame, frame->left, y, frame->width, 0);
        if (power % y_step == 0)
            canvas_draw_text(cairo, frame->left - em / 2, y + 0.36 * em, 1,
                             tick_label(power, false).text);
    }
    canvas_set_colour(cairo, COLOUR_GREY);
    cairo_rectangle(cairo, frame->left, frame->top, frame->width, frame->height);
    canvas_stroke(cairo, LINE_SOLID, em / 11);

    canvas_set_font(cairo, 1.1 * em, false);
    canvas_draw_text(cairo, frame->left + frame->width / 2, bottom + 3.2 * em, 0.5, x_title);
    cairo_save(cairo);
    cairo_rotate(cairo, -M_PI / 2);
    canvas_draw_text(cairo, -(frame->top + frame->height / 2), frame->left - 4.2 * em, 0.5,
                     y_title);
    cairo_restore(cairo);
}
