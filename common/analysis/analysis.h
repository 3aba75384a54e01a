/* What limits the points of a view, and what to try. Whatever shows a run takes all of that from
 * here, and only formats it. Pure functions. */
#pragma once

#include "common/analysis/advice.h"
#include "common/points/view.h"

/* A roof that a point of the view runs faster than. */
struct passed_roof {
    const struct roof *roof;
    double factor; /* by which the fastest does */
};

enum { PASSED_ROOFS_MAX = 8 };

struct analysis {
    const struct view *view;
    const struct roofs *roofs;
    unsigned precision_bits;
    struct passed_roof passed[PASSED_ROOFS_MAX];
    size_t passed_count;
    const char *main_wait; /* as the runs_main_wait of struct evidence */
    bool has_model;
    struct machine_model model;
    struct ceilings instruction_peak; /* of one core; its rate is 0 unless it was measured */
};

/* It borrows the view and the roofs, and so does all that is made from it. `precision_bits` is for
 * points that do not know theirs, and may be 0. */
struct analysis analysis_of(const struct view *view, const struct roofs *roofs,
                            unsigned precision_bits);

/* What a roofline counts against the bytes. */
enum roofline_kind { ROOFLINE_OF_FLOPS, ROOFLINE_OF_INSTRUCTIONS, ROOFLINE_KIND_COUNT };

/* In the order of the enum, NULL-terminated. */
extern const char *const roofline_names[];

/* That of instructions, for a run that does next to no FLOPs. */
enum roofline_kind usual_roofline(const struct view *view);

/* The point with its instructions in the place of its FLOPs. It borrows all that the point owns. */
struct point point_by_instructions(const struct point *point);

struct analysed_point {
    const struct point *point;
    double share;          /* of the run's time; NaN when not known */
    enum time_part mostly; /* TIME_OWN unless over half of its time was not work */
    enum verdict_status status;
    struct verdict verdict;
    double saving_s; /* at its roof; NaN without a verdict */
    /* The same on the roofline of instructions against bytes. */
    bool has_instruction_verdict;
    struct verdict instruction_verdict;
    struct advice advice;
    /* Of the point, or else an estimate from its windows; zeroed without either. */
    struct cache_traffic traffic;
    bool has_resources;
    double resource_s[RESOURCE_COUNT]; /* that each would need for the point's own work */
};

static inline bool has_verdict(const struct analysed_point *analysed)
{
    return analysed->status == VERDICT_GIVEN;
}

/* The point is one of the view's, or a part of one. */
void analyse_point(const struct analysis *analysis, const struct point *point,
                   struct analysed_point *analysed);

/* Finds the point whose roof a plot shows: of those with a verdict, the one with most FLOPs.
 * Returns whether there is one. */
bool analysis_has_leader(const struct analysis *analysis, struct analysed_point *leader);

/* Failing that, finds a point that is plotted as a range and has a roof. Of its verdict, only what
 * tells the roof is set. */
bool analysis_has_range_under_roof(const struct analysis *analysis, struct analysed_point *found);

/* What its best remedy would save. Unless its loops are known, reaching its roof counts as one. NaN
 * if neither is known. */
static inline double analysed_saving(const struct analysed_point *analysed)
{
    if (analysed->advice.is_from_loops && !isnan(analysed->advice.gain_s))
        return analysed->advice.gain_s;
    return fmax(analysed->advice.gain_s, analysed->saving_s);
}

/* The points that would save most come first. The others follow, by time. */
struct ranking {
    struct analysed_point *items;
    size_t count;
};

/* Ranks all points, and keeps at most `count_max`. Returns 0 or -ENOMEM; the caller frees the
 * items.
 */
int analysis_rank(const struct analysis *analysis, size_t count_max, struct ranking *ranking);

/* Whether it takes enough of the run's time that advice on it does not bury that on the others. */
bool is_worth_explaining(const struct analysed_point *analysed);

/* Whether that is enough of the run's time to be worth a change. One that is not known may be. */
bool is_worth_saving(const struct analysis *analysis, double seconds);

/* A sentence on what a new benchmark would add to the findings, or NULL. Static. */
const char *analysis_note_on_rates(const struct analysis *analysis);
