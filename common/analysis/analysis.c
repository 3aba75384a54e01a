#include "common/analysis/analysis.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/roofs/rates.h"

#define EXPLAINED_SHARE_MIN 0.01

/* With less of their time off the CPU, threads hardly waited for each other. */
#define TURNS_SHARE_MIN 0.1

/* With fewer FLOPs for each instruction, a program's arithmetic says nothing about its speed. */
#define FLOPS_PER_INSTRUCTION_MIN 0.01

const char *const roofline_names[] = { "flops", "instructions", NULL };

enum roofline_kind usual_roofline(const struct view *view)
{
    bool lacks_flops =
        view->total_flops < FLOPS_PER_INSTRUCTION_MIN * (double)view->total_instructions;

    return lacks_flops ? ROOFLINE_OF_INSTRUCTIONS : ROOFLINE_OF_FLOPS;
}

struct point point_by_instructions(const struct point *point)
{
    struct point changed = *point;

    changed.flops = point->instructions ? (double)point->instructions : NAN;
    changed.flops_range = (struct value_range){ 0 };
    changed.precision_bits = 0;
    memset(changed.mix, 0, sizeof(changed.mix));
    point_set_ratios(&changed);
    return changed;
}

static struct verdict_input input_of(const struct analysis *analysis, const struct point *point)
{
    struct verdict_input input = verdict_input_from(point);

    if (input.precision_bits == 0)
        input.precision_bits = analysis->precision_bits;
    return input;
}

/* An estimate of the levels is no reason to doubt a roof, so it gives way if it would be. */
static void judge_by_windows(const struct analysis *analysis, const struct loop_advice *loops,
                             struct analysed_point *analysed)
{
    struct point estimated = *analysed->point;
    struct verdict verdict;

    estimated.traffic = analysed->traffic = loops->traffic;
    const struct verdict_input input = input_of(analysis, &estimated);
    if (verdict_judge(analysis->roofs, &input, &verdict) != VERDICT_GIVEN || verdict.headroom < 1)
        return;
    analysed->verdict = verdict;
}

/* All but the advice. `loops` may be NULL. */
static void judge_with(const struct analysis *analysis, const struct point *point,
                       const struct loop_advice *loops, struct analysed_point *analysed)
{
    const struct verdict_input input = input_of(analysis, point);

    analysed->point = point;
    analysed->share = point_ratio(point->runtime_s, analysis->view->total_s);
    analysed->mostly = verdict_mostly(&input);
    analysed->status = verdict_judge(analysis->roofs, &input, &analysed->verdict);
    analysed->traffic = point->traffic;
    if (loops && loops->traffic.levels && !point->traffic.levels)
        judge_by_windows(analysis, loops, analysed);
    analysed->saving_s =
        has_verdict(analysed) ? verdict_saving(&analysed->verdict, point->runtime_s) : NAN;
}

static void judge_by_instructions(const struct analysis *analysis, struct analysed_point *analysed)
{
    analysed->has_instruction_verdict = false;
    if (!analysed->point->instructions || !(analysis->instruction_peak.usual.rate > 0))
        return;
    struct point point = point_by_instructions(analysed->point);
    /* The levels count only if they did for its other verdict. */
    if (analysed->verdict.has_residency)
        point.traffic = analysed->traffic;
    struct verdict_input input = input_of(analysis, &point);
    input.instruction_peak = &analysis->instruction_peak;
    analysed->has_instruction_verdict =
        verdict_judge(analysis->roofs, &input, &analysed->instruction_verdict) == VERDICT_GIVEN;
}

static void judge(const struct analysis *analysis, const struct point *point,
                  struct analysed_point *analysed)
{
    judge_with(analysis, point, NULL, analysed);
}

static size_t find_passed(const struct analysis *analysis, const struct roof *roof)
{
    size_t index = 0;

    while (index < analysis->passed_count && analysis->passed[index].roof != roof)
        index++;
    return index;
}

/* Estimated work, or a point too short to time well, proves nothing against a roof. */
static bool disproves_its_roof(const struct analysed_point *analysed)
{
    const uint32_t estimates = QUALITY_BYTES_ESTIMATED | QUALITY_FLOPS_ESTIMATED |
                               QUALITY_MULTIPLEXED | QUALITY_APPORTIONED;

    return has_verdict(analysed) && analysed->verdict.headroom < LOW_ROOF_HEADROOM_MAX &&
           !*analysed->verdict.doubt && is_worth_explaining(analysed) &&
           !(analysed->point->quality & estimates);
}

static const char *main_wait_of(const struct points *points)
{
    const char *main_wait = NULL;
    double longest_s = 0;

    for (const struct point *point = points->items; point < points->items + points->count;
         point++) {
        if (point->time_parts[TIME_WAITING] > longest_s &&
            strcmp(point->loops.main_wait, MPI_START_FUNCTION_NAME) != 0) {
            longest_s = point->time_parts[TIME_WAITING];
            main_wait = point->loops.main_wait;
        }
    }
    return main_wait;
}

struct analysis analysis_of(const struct view *view, const struct roofs *roofs,
                            unsigned precision_bits)
{
    struct analysis analysis = { .view = view, .roofs = roofs, .precision_bits = precision_bits };
    struct analysed_point analysed;

    analysis.main_wait = main_wait_of(&view->points);
    analysis.has_model = machine_model_make(roofs, &analysis.model);
    double instruction_s = roofs_rates(roofs)->instruction.value;
    if (instruction_s > 0) {
        const struct ceiling peak = { .name = "instructions", .rate = 1 / instruction_s };

        analysis.instruction_peak = (struct ceilings){ peak, peak };
    }
    for (size_t i = 0; i < view->points.count; i++) {
        judge(&analysis, &view->points.items[i], &analysed);
        if (!disproves_its_roof(&analysed))
            continue;
        size_t index = find_passed(&analysis, analysed.verdict.roof);
        if (index == PASSED_ROOFS_MAX)
            continue;
        struct passed_roof *passed = &analysis.passed[index];
        passed->roof = analysed.verdict.roof;
        passed->factor = fmax(passed->factor, 1 / analysed.verdict.headroom);
        analysis.passed_count = MAX(analysis.passed_count, index + 1);
    }
    return analysis;
}

static void doubt_passed_roof(const struct analysis *analysis, struct verdict *verdict)
{
    size_t index = find_passed(analysis, verdict->roof);

    if (index < analysis->passed_count && !*verdict->doubt)
        snprintf(verdict->doubt, sizeof(verdict->doubt),
                 "The roof is doubtful, because a point of this run is %.3g times as fast as it "
                 "allows. Run 'carm benchmark' again on an idle machine.",
                 analysis->passed[index].factor);
}

static void set_resources(const struct verdict_input *input, const struct loop_advice *loops,
                          struct analysed_point *analysed)
{
    double own_s = fmax(input->runtime_s - time_parts_not_work(input->time_parts), 0);

    analysed->has_resources = loops && loops->count;
    for (enum resource resource = 0; analysed->has_resources && resource < RESOURCE_COUNT;
         resource++)
        analysed->resource_s[resource] = loops->shares[resource] * own_s;
}

void analyse_point(const struct analysis *analysis, const struct point *point,
                   struct analysed_point *analysed)
{
    const struct verdict_input input = input_of(analysis, point);
    struct loop_advice of_loops;
    const struct loop_advice *loops = NULL;

    if (analysis->has_model && point->loops.count && !point->lacks_rates) {
        loop_advice_give(point, analysis->roofs, &analysis->model, &of_loops);
        loops = &of_loops;
    }
    judge_with(analysis, point, loops, analysed);
    judge_by_instructions(analysis, analysed);
    set_resources(&input, loops, analysed);
    if (has_verdict(analysed))
        doubt_passed_roof(analysis, &analysed->verdict);
    const struct evidence evidence = {
        .point = &input,
        .verdict = has_verdict(analysed) ? &analysed->verdict : NULL,
        .loops = loops,
        .is_counted_by_engine = analysis->view->is_counted_by_engine,
        .is_the_rest = aggregation_is_by_code(analysis->view->aggregation) &&
                       analysis->view->is_counted_by_engine && !point->place.function,
        .is_function = point->place.function != NULL,
        .main_wait = point->loops.main_wait,
        .runs_main_wait = analysis->main_wait,
        .line_utilization = point->line_utilization,
        .balance = point->balance,
        .takes_turns = point_is_oversubscribed(point) &&
                       point->time_parts[TIME_OFF_CPU] >= TURNS_SHARE_MIN * point->runtime_s,
        .run_threads = analysis->view->busy_threads,
        .run_cpus = analysis->view->usable_cpus,
        .own_threads = point_busy_threads(point),
    };
    advice_give(&evidence, &analysed->advice);
}

/* Not the one that takes longest, which may be start-up code on a single thread. */
bool analysis_has_leader(const struct analysis *analysis, struct analysed_point *leader)
{
    const struct points *points = &analysis->view->points;
    const struct point *best = NULL;

    for (size_t i = 0; i < points->count; i++) {
        const struct point *point = &points->items[i];

        if (best && !(point_flops_done(point) > point_flops_done(best)))
            continue;
        judge(analysis, point, leader);
        if (has_verdict(leader))
            best = point;
    }
    if (best)
        analyse_point(analysis, best, leader);
    return best != NULL;
}

bool analysis_has_range_under_roof(const struct analysis *analysis, struct analysed_point *found)
{
    const struct points *points = &analysis->view->points;

    for (const struct point *point = points->items; point < points->items + points->count;
         point++) {
        if (!point_is_plotted_as_range(point))
            continue;
        const struct verdict_input input = input_of(analysis, point);
        analyse_point(analysis, point, found);
        if (verdict_choose_roof(analysis->roofs, &input, &found->verdict))
            return true;
    }
    return false;
}

/* What is not known is -1, and so comes last. */
struct rank_key {
    double saving_s, seconds;
    size_t index;
};

static int compare_best_first(const void *left, const void *right)
{
    const struct rank_key *a = left, *b = right;
    int order = COMPARE(b->saving_s, a->saving_s);

    if (order == 0)
        order = COMPARE(b->seconds, a->seconds);
    if (order == 0)
        order = COMPARE(a->index, b->index);
    return order;
}

int analysis_rank(const struct analysis *analysis, size_t count_max, struct ranking *ranking)
{
    const struct points *points = &analysis->view->points;
    size_t count = MIN(points->count, count_max);
    struct rank_key *keys = calloc(points->count + 1, sizeof(*keys));
    struct analysed_point analysed;

    *ranking = (struct ranking){ .items = keys ? calloc(count + 1, sizeof(analysed)) : NULL };
    if (!keys || !ranking->items) {
        free(keys);
        return -ENOMEM;
    }
    for (size_t i = 0; i < points->count; i++) {
        analyse_point(analysis, &points->items[i], &analysed);
        keys[i] = (struct rank_key){ fmax(analysed_saving(&analysed), -1),
                                     fmax(points->items[i].runtime_s, -1), i };
    }
    qsort(keys, points->count, sizeof(*keys), compare_best_first);
    for (size_t i = 0; i < count; i++)
        analyse_point(analysis, &points->items[keys[i].index], &ranking->items[i]);
    ranking->count = count;
    free(keys);
    return 0;
}

bool is_worth_explaining(const struct analysed_point *analysed)
{
    return !(analysed->share < EXPLAINED_SHARE_MIN);
}

bool is_worth_saving(const struct analysis *analysis, double seconds)
{
    return !(seconds < EXPLAINED_SHARE_MIN * analysis->view->total_s);
}

const char *analysis_note_on_rates(const struct analysis *analysis)
{
    bool has_loops = false;

    for (size_t i = 0; i < analysis->view->points.count; i++)
        has_loops |= analysis->view->points.items[i].loops.count > 0;
    if (!has_loops || !analysis->has_model)
        return NULL;
    if (analysis->model.lacks_rates)
        return "This machine's roofs lack its rates, so those of a typical core stand in. Run "
               "'carm "
               "benchmark' again to measure its latencies, divisions, branch misses and cache "
               "sizes, "
               "which makes causes and gains surer.";
    if (analysis->model.has_doubtful_rates)
        return "Some of this machine's rates are doubtful, and the causes and gains with them. Run "
               "'carm benchmark' again on an idle machine.";
    return NULL;
}
