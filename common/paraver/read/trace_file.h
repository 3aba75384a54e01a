/* Loads a trace from its files. */
#pragma once

#include "common/paraver/trace.h"

struct prv_load_options {
    struct counter_request declared; /* --isa and --data-type, for counters without a width */
    /* May be NULL. Called every few megabytes with the share read. It returns 0, or
     * -ECANCELED to end the load. */
    int (*progress)(double share, void *context);
    void *context;
};

/* Reads X.prv or X.prv.gz, with X.pcf and X.row. Returns 0 or -errno, with the reason in
 * `messages`. A truncated file and one without FLOP counters fail too, but still give a trace with
 * what could be read; after other failures `*trace` is NULL. The caller frees it. */
int prv_trace_load(const char *path, const struct prv_load_options *options,
                   struct prv_trace **trace, struct prv_messages *messages);
