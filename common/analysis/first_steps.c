#include "common/analysis/first_steps.h"

#include <string.h>

/* A loop at its limit gains only if its data has reuse, which the run cannot show. */
#define AT_LIMIT_WEIGHT 0.5

static double worth_of(const struct first_step *step)
{
    return step->finding.saving_s * (step->finding.is_at_limit ? AT_LIMIT_WEIGHT : 1);
}

/* A region inherits the findings of the loops in it, and each rank has those of the others. */
static bool are_one_change(const struct finding *a, const struct finding *b)
{
    return strcmp(a->loop, b->loop) == 0 && (*a->loop || a->cause == b->cause);
}

static void offer(struct first_steps *steps, const struct first_step *candidate)
{
    size_t place = 0;

    while (place < steps->count &&
           !are_one_change(&steps->items[place].finding, &candidate->finding))
        place++;
    if (place == FIRST_STEPS_MAX)
        place--;
    if (place == steps->count)
        steps->count++;
    else if (worth_of(&steps->items[place]) >= worth_of(candidate))
        return;
    for (; place > 0 && worth_of(&steps->items[place - 1]) < worth_of(candidate); place--)
        steps->items[place] = steps->items[place - 1];
    steps->items[place] = *candidate;
}

struct first_steps first_steps_of(const struct analysis *analysis)
{
    const struct points *points = &analysis->view->points;
    struct first_steps steps = { 0 };
    struct analysed_point analysed;

    for (size_t index = 0; index < points->count; index++) {
        if (!is_worth_saving(analysis, points->items[index].runtime_s))
            continue;
        analyse_point(analysis, &points->items[index], &analysed);
        for (size_t i = 0; i < analysed.advice.count; i++) {
            const struct first_step candidate = { index, i, analysed.advice.findings[i] };

            if (candidate.finding.saving_s > 0 &&
                is_worth_saving(analysis, candidate.finding.saving_s))
                offer(&steps, &candidate);
        }
    }
    return steps;
}
