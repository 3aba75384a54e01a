#include "cli/report/scene.h"

#include <string.h>

/* Over all hosts. */
static double cores_of(const struct analysed_point *analysed)
{
    return analysed->verdict.cores * fmax(analysed->point->hosts, 1);
}

bool scene_shows_roof_of(const struct scene *scene, const struct analysed_point *analysed)
{
    return scene->has_roof && has_verdict(analysed) &&
           analysed->verdict.type == scene->leader.verdict.type &&
           cores_of(analysed) == cores_of(&scene->leader);
}

static bool limits_a_point(const struct scene *scene, const struct ceiling *ceiling)
{
    for (size_t i = 0; i < scene->report->ranking.count; i++) {
        const struct analysed_point *analysed = &scene->report->ranking.items[i];

        if (scene_shows_roof_of(scene, analysed) && point_is_plotted(analysed->point) &&
            analysed->verdict.ceiling == ceiling)
            return true;
    }
    return false;
}

static struct roof_line line_of(const struct ceiling *ceiling, double scale, unsigned colour,
                                enum line_style style)
{
    struct roof_line line = { .rate = ceiling->rate * scale, .colour = colour, .style = style };

    snprintf(line.name, sizeof(line.name), "%s", ceiling->name);
    return line;
}

static void choose_flop_peaks(struct scene *scene, double scale)
{
    const struct roof *roof = scene->leader.verdict.roof;
    const struct roof *scalar =
        roofs_of_width(scene->report->analysis.roofs, roof, WIDTH_OF_ELEMENT);

    scene->peaks[scene->peak_count++] =
        line_of(&roof->compute.usual, scale, COLOUR_INK, LINE_SOLID);
    if (limits_a_point(scene, &roof->compute.highest))
        scene->peaks[scene->peak_count++] =
            line_of(&roof->compute.highest, scale, COLOUR_INK, LINE_DASHED);
    scene->top_peak = scene->peaks[scene->peak_count - 1].rate;
    if (scalar && scalar != roof) {
        struct roof_line *line = &scene->peaks[scene->peak_count++];

        *line = line_of(&scalar->compute.usual, scale, COLOUR_GREY, LINE_DASHED);
        snprintf(line->name, sizeof(line->name), "scalar %s", scalar->compute.usual.name);
    }
}

/* The ceilings above the usual ones are drawn only where a verdict names them. */
static void choose_lines(struct scene *scene)
{
    const struct point *point = scene->leader.point;
    const struct roof *roof = scene->leader.verdict.roof;
    const struct roof_scale *factors = &scene->leader.verdict.scale;
    double to_all_hosts = 1e-9 * fmax(point->hosts, 1);

    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        const struct ceilings *memory = &roof->memory[level];
        double level_scale = factors->memory[level] * to_all_hosts;

        if (memory->usual.rate > 0)
            scene->slopes[scene->slope_count++] =
                line_of(&memory->usual, level_scale, level, LINE_SOLID);
        if (limits_a_point(scene, &memory->highest))
            scene->slopes[scene->slope_count++] =
                line_of(&memory->highest, level_scale, level, LINE_DASHED);
    }
    if (scene->is_of_flops) {
        choose_flop_peaks(scene, factors->compute * to_all_hosts);
    } else {
        scene->peaks[scene->peak_count++] =
            line_of(&scene->report->analysis.instruction_peak.usual,
                    1e-9 * cores_of(&scene->leader), COLOUR_INK, LINE_SOLID);
        scene->top_peak = scene->peaks->rate;
    }
    for (size_t i = 0; i < scene->slope_count; i++)
        scene->top_slope = fmax(scene->top_slope, scene->slopes[i].rate);
}

#define ADD_NOTE(scene, ...)                                                                       \
    snprintf((scene)->notes[(scene)->note_count++].text, sizeof(struct phrase), __VA_ARGS__)

/* Its cause and its remedy do not fit on one line. */
static void add_doubt(struct scene *scene, const char *doubt)
{
    const char *stop = strstr(doubt, ". ");

    if (stop)
        ADD_NOTE(scene, "%.*s.", (int)(stop - doubt), doubt);
    ADD_NOTE(scene, "%s", stop ? stop + strlen(". ") : doubt);
}

/* What a reader needs so as not to be misled. */
static void choose_notes(struct scene *scene)
{
    const struct report *report = scene->report;
    const struct analysed_point *leader = scene->has_roof ? &scene->leader : NULL;
    struct phrase machine = phrase_for_name(report->machine->name, 40);
    size_t unplotted = 0, strangers = 0, ranges = 0;
    uint32_t quality = 0;

    for (const struct analysed_point *analysed = report->ranking.items;
         analysed < report->ranking.items + report->ranking.count; analysed++) {
        bool is_plotted = point_is_plotted(analysed->point);

        unplotted += !point_is_drawn(analysed->point);
        ranges += point_is_plotted_as_range(analysed->point);
        scene->longest_s = fmax(scene->longest_s, is_plotted ? analysed->point->runtime_s : 0);
        strangers += is_plotted && leader && !scene_shows_roof_of(scene, analysed);
        quality |= is_plotted ? analysed->point->quality : 0;
    }
    double cores = leader ? cores_of(leader) : 0;
    if (leader)
        ADD_NOTE(
            scene, "%.160s, %s %s, %.10g %s%s%s.", machine.text, isa_titles[leader->verdict.isa],
            data_type_names[leader->verdict.type], round(100 * cores) / 100,
            cores == point_busy_threads(leader->point) ? "thread" : "core", cores == 1 ? "" : "s",
            leader->verdict.scaled || leader->point->hosts > 1 ? " (roof scaled)" : "");
    else
        ADD_NOTE(scene, "%.160s, whose roof was not measured.", machine.text);
    if (leader && *leader->verdict.doubt)
        add_doubt(scene, leader->verdict.doubt);
    if (scene->longest_s > 0)
        ADD_NOTE(scene, "Area is time%s.", leader ? "; dotted lines are the largest savings" : "");
    if (quality)
        ADD_NOTE(scene, "Hollow: %.200s.", phrase_for_quality(quality, ", ").text);
    if (ranges)
        ADD_NOTE(scene, "Box: the counters only bound the point, which lies somewhere in it.");
    if (strangers)
        ADD_NOTE(scene, "Square: another precision or thread count, so this roof is not its own.");
    if (unplotted)
        ADD_NOTE(scene, "Not drawn, for lack of %s, bytes or time: %zu of %zu points.",
                 scene->is_of_flops ? "FLOPs" : "instructions", unplotted, report->ranking.count);
}

/* The ranked points have their instructions in the place of their FLOPs. */
static bool has_leader_by_instructions(const struct ranking *ranking, struct analysed_point *leader)
{
    for (size_t i = 0; i < ranking->count; i++) {
        const struct analysed_point *analysed = &ranking->items[i];

        if (has_verdict(analysed) &&
            (!leader->point || analysed->point->flops > leader->point->flops))
            *leader = *analysed;
    }
    return leader->point != NULL;
}

void scene_compose(const struct report *report, struct scene *scene)
{
    *scene =
        (struct scene){ .report = report, .is_of_flops = report->roofline == ROOFLINE_OF_FLOPS };
    if (!scene->is_of_flops)
        scene->has_roof = has_leader_by_instructions(&report->ranking, &scene->leader);
    else
        scene->has_roof = analysis_has_leader(&report->analysis, &scene->leader) ||
                          analysis_has_range_under_roof(&report->analysis, &scene->leader);
    if (scene->has_roof)
        choose_lines(scene);
    choose_notes(scene);
}
