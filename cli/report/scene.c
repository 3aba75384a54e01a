#include "cli/report/scene.h"

bool scene_shows_roof_of(const struct scene *scene, const struct ranked_point *point)
{
    return scene->leader && point_is_judged(point) &&
           point->verdict.type == scene->leader->verdict.type &&
           point->mark->busy_threads == scene->leader->mark->busy_threads;
}

static bool limits_a_point(const struct scene *scene, const struct ceiling *ceiling)
{
    for (size_t i = 0; i < scene->analysis->count; i++) {
        const struct ranked_point *point = &scene->analysis->points[i];

        if (scene_shows_roof_of(scene, point) && mark_is_plotted(point->mark) &&
            point->verdict.ceiling == ceiling)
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

/* The ceilings above the usual ones are drawn only where a verdict names them. */
static void choose_lines(struct scene *scene)
{
    const struct roofs *roofs = &scene->analysis->judge->roofs;
    const struct mark *mark = scene->leader->mark;
    const struct roof *roof =
        roofs_nearest(roofs, scene->leader->verdict.type, mark->verdict_input.threads);
    const struct roof *scalar = roofs_of_width(roofs, roof, WIDTH_OF_ELEMENT);
    double scale = 1e-9 * mark->busy_threads / roof->threads;

    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        const struct ceilings *memory = &roof->memory[level];

        if (memory->usual.rate > 0)
            scene->slopes[scene->slope_count++] = line_of(&memory->usual, scale, level, LINE_SOLID);
        if (limits_a_point(scene, &memory->highest))
            scene->slopes[scene->slope_count++] =
                line_of(&memory->highest, scale, level, LINE_DASHED);
    }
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
    for (size_t i = 0; i < scene->slope_count; i++)
        scene->top_slope = fmax(scene->top_slope, scene->slopes[i].rate);
}

#define ADD_NOTE(scene, ...)                                                                       \
    snprintf((scene)->notes[(scene)->note_count++].text, sizeof(struct words), __VA_ARGS__)

/* What a reader needs so as not to be misled. */
static void choose_notes(struct scene *scene)
{
    const struct analysis *analysis = scene->analysis;
    const struct ranked_point *leader = scene->leader;
    struct words machine = words_for_name(analysis->run->machine->name, 40);
    size_t unplotted = 0, strangers = 0;
    uint32_t quality = 0;

    for (const struct ranked_point *point = analysis->points;
         point < analysis->points + analysis->count; point++) {
        bool is_plotted = mark_is_plotted(point->mark);

        unplotted += !is_plotted;
        scene->longest_s = fmax(scene->longest_s, is_plotted ? point->mark->seconds : 0);
        strangers += is_plotted && leader && !scene_shows_roof_of(scene, point);
        quality |= is_plotted ? point->mark->quality : 0;
    }
    if (leader)
        ADD_NOTE(scene, "%.160s, %s %s, %.0f thread%s%s.", machine.text,
                 isa_titles[leader->verdict.isa], data_type_names[leader->verdict.type],
                 leader->mark->busy_threads, leader->mark->busy_threads == 1 ? "" : "s",
                 leader->mark->busy_threads != leader->verdict.roof_threads ? " (roof scaled)"
                                                                            : "");
    else
        ADD_NOTE(scene, "%.160s, whose roof was not measured.", machine.text);
    ADD_NOTE(scene, "Area is time%s.", leader ? "; dotted lines are the largest savings" : "");
    if (quality)
        ADD_NOTE(scene, "Hollow: %.200s.", words_for_quality(quality, ", ").text);
    if (strangers)
        ADD_NOTE(scene, "Square: another precision or thread count, so this roof is not its own.");
    if (unplotted)
        ADD_NOTE(scene, "Not drawn, for lack of FLOPs, bytes or time: %zu of %zu points.",
                 unplotted, analysis->count);
}

void scene_compose(const struct analysis *analysis, struct scene *scene)
{
    *scene = (struct scene){ .analysis = analysis, .leader = analysis_leader(analysis) };
    if (scene->leader)
        choose_lines(scene);
    choose_notes(scene);
}
