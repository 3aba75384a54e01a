/* Chooses a recipe's events for a request, and fits them to the counters. Pure but for `fits`. */
#pragma once

#include "common/counters/recipe.h"
#include "common/counters/request.h"

/* Whether the events can all count at the same time. */
typedef bool fit_test(const struct recipe_event *const *events, size_t count, void *context);

struct counter_planner {
    const struct recipe *recipe;
    struct counter_request request;
    uint32_t sve_bits; /* 0 without SVE */
    fit_test *fits;
    void *context;
};

struct counter_plan {
    struct event_set set; /* with each event's pass, or PASS_DROPPED */
    const struct recipe_event *entries[EVENT_MAX];
};

/* Returns 0, -EINVAL if no FLOP event matches the request's ISAs, or -ENODEV if no event fits. */
int counter_plan_make(const struct counter_planner *planner, struct counter_plan *plan);

/* Why the plan would give a range, a guess or a gap, as "cause; remedy"; NULL if it would not.
 * `metrics` are the request's. */
const char *counter_plan_flaw(const struct counter_plan *plan, uint32_t metrics);
