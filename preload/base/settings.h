/* What carm profile or carm env asked for. It is copied from the environment at load, because
 * programs change theirs. common/wire/environment.h lists the variables. */
#pragma once

#include "common/counters/request.h"
#include "common/measurement/measurement.h"

enum { SETTINGS_VARIABLES_MAX = 48 };

extern struct settings {
    uint64_t run_id; /* 0 outside a run */
    uint32_t pass;
    bool is_detached;
    bool has_slice;
    uint64_t slice_start_ns, slice_end_ns; /* monotonic; only that stretch is measured */
    struct counter_request counters;
    char host[HOST_NAME_SIZE];
    /* The run's variables as NAME=VALUE, NULL-terminated. */
    char *variables[SETTINGS_VARIABLES_MAX + 1];
} settings;

/* Does nothing after the first time. */
void settings_read(void);

/* The value of one of the run's variables, or of its twin; else `fallback`. Borrowed for good. */
const char *settings_value(const char *name, const char *fallback);

/* Whether this host is not the one on which the run was set up. */
bool settings_host_is_remote(void);

/* The value of `name` among NULL-terminated NAME=VALUE strings, or NULL. The list may be NULL. */
char *variables_find(char *const *variables, const char *name);
