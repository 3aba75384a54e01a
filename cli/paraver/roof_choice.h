/* Picks the roof that a trace is placed under. */
#pragma once

#include "common/counters/request.h"
#include "common/paraver/trace.h"
#include "common/roofs/roof.h"

/* Without a name, the machine is the first that has a roof. prv_roof_for chooses the rest. */
struct roof_wish {
    const char *results_dir, *machine_name;
    struct counter_request declared; /* these also size accesses, so a roof need not have them */
    uint32_t threads;
};

struct roof_choice {
    char *machine_name; /* NULL if there is no roof */
    struct roofs candidates;
    struct roof roof;
};

/* Having no roof is a failure only if a folder, a machine or a thread count was named and is not
 * there. Returns 0 or -errno, with a message. */
int roof_choose_machine(const struct roof_wish *wish, struct roof_choice *choice,
                        struct prv_messages *messages);

/* Sets the roof of a choice that has a machine. A step of its own, because it needs the trace, and
 * a wrong name should not cost a long load. */
void roof_choose(const struct roof_wish *wish, const struct prv_trace *trace,
                 struct roof_choice *choice, struct prv_messages *messages);

void roof_choice_clear(struct roof_choice *choice);
