/* Picks the roof that a trace is placed under. */
#pragma once

#include "common/counters/request.h"
#include "common/model/roof.h"
#include "common/paraver/messages.h"

/* What is 0 or NULL is chosen as on a new roof card of the dashboard: the first machine, ISA and
 * data type by name, and the fewest threads. */
struct roof_wish {
    const char *results_dir, *machine_name;
    struct counter_request declared; /* these also size accesses, so a roof need not have them */
    uint32_t threads;
};

struct roof_choice {
    char *machine_name; /* for the caller to free; NULL if there is no roof */
    struct roof roof;
};

/* Having no roof is a failure only if a folder, a machine or a thread count was named and is not
 * there. Returns 0 or -errno, with a message. */
int roof_choose(const struct roof_wish *wish, struct roof_choice *choice,
                struct prv_messages *messages);
