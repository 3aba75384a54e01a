/* What a report's figure shows: the roof of the point with most FLOPs, and its notes. */
#pragma once

#include "cli/figure/canvas.h"
#include "cli/formats/table.h"
#include "cli/report/formats.h"

/* The peaks are the usual one, the highest and the scalar one. */
enum { NOTES_MAX = 8, PEAKS_MAX = 3 };

/* Rates are in units of 10^9, for as many threads as the leading point kept busy. */
struct roof_line {
    char name[48];
    double rate;
    unsigned colour;
    enum line_style style;
};

struct scene {
    const struct report *report;
    struct analysed_point leader; /* its verdict has the roof, unless `has_roof` is false */
    bool has_roof;
    bool is_of_flops; /* else of instructions */
    struct roof_line slopes[2 * LEVEL_COUNT], peaks[PEAKS_MAX];
    size_t slope_count, peak_count;
    double top_slope, top_peak;
    double longest_s; /* of the points that are drawn */
    struct phrase notes[NOTES_MAX];
    size_t note_count;
};

/* It borrows the report. */
void scene_compose(const struct report *report, struct scene *scene);

/* Whether the roof that is drawn is the one that judged the point. */
bool scene_shows_roof_of(const struct scene *scene, const struct analysed_point *analysed);
