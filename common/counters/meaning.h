/* What a recipe's events mean, given what the user declared. Where that leaves a weight or a width
 * open, the meaning has the least and the most that it can be. Pure functions. */
#pragma once

#include "common/counters/plan.h"

/* Whether --isa and --data-type leave room for what the event counts. */
bool entry_matches_declaration(const struct counter_planner *planner,
                               const struct recipe_event *entry);

/* Whether the unit mask of `shared` has all of that of `entry`. */
bool entry_includes(const struct recipe_event *shared, const struct recipe_event *entry);

/* All but its pass. */
struct event entry_meaning(const struct counter_planner *planner, const struct recipe_event *entry);

/* A set without events, which has the declared precision and the widths that an access can have. */
struct event_set declared_event_set(const struct counter_planner *planner);
