/* Chooses the roof that a trace is placed under. The caller offers each machine's roofs, in any
 * order, and then finishes the choice. Only that last step needs the trace, so a wrong name can be
 * refused before a long load. */
#pragma once

#include "common/paraver/placement.h"

struct prv_roof_request {
    const char *machine_name;        /* borrowed; NULL for the first by name that has a roof */
    struct counter_request declared; /* preferred, but a roof need not have them */
    bool needs_declared_type;        /* then it must have the type */
    uint32_t threads;                /* a roof must have so many, unless this is 0 */
    bool per_thread;                 /* divide the roof by its threads */
};

/* It starts with the request, and the rest zeroed. */
struct prv_roof_choice {
    struct prv_roof_request request;
    char *machine_name; /* NULL while there is no roof */
    struct roofs roofs; /* of that machine */

    /* Set when a choice that has a machine is finished. */
    struct roof roof;
    struct prv_roofline roofline;
    bool suits_trace; /* the roof has the ISA and the type that were looked for */
};

/* Whether that machine could still be chosen. If not, its roofs need not be loaded. */
bool prv_roof_choice_can_take(const struct prv_roof_choice *choice, const char *machine_name);

/* Copies the name, and takes `roofs` over. Returns 0 or -ENOMEM. */
int prv_roof_choice_offer(struct prv_roof_choice *choice, const char *machine_name,
                          struct roofs roofs);

/* Prefers a declared ISA; then the declared type, or else the precision of most FLOPs; then the
 * fewest threads, since a burst has one; then the highest peak. `trace` may be NULL. */
void prv_roof_choice_finish(struct prv_roof_choice *choice, const struct prv_trace *trace);

/* Borrowed from a finished choice; NULL if there is no roof. */
const struct prv_roofline *prv_roof_choice_roofline(const struct prv_roof_choice *choice);

void prv_roof_choice_clear(struct prv_roof_choice *choice);
