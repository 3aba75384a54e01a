/* Where a thread's counts come from. */
#pragma once

#include "preload/engine/dbi.h"

struct source_request {
    bool has_regions;
    bool by_name;       /* the user asked for this source */
    bool must_be_exact; /* it is to refuse unless it gives the right point, as the engine would */
    const struct engine_listener *listener;
};

/* Static strings of the form "cause; remedy". */
struct source_diagnosis {
    const char *obstacle; /* why it cannot start */
    const char *caveat;   /* what to warn of, though it can */
};

struct source {
    const char *name;
    /* Once per process. Returns 0, with the process's events and source_reason set; -EPERM if it
     * works on this machine but must keep out of this process; or another -errno. */
    int (*start)(const struct source_request *request, struct process_info *process,
                 struct source_diagnosis *diagnosis);
    const struct thread_counting *counting;
};

extern const struct source papi_source, dbi_source, clock_source;
