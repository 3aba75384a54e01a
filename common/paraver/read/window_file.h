/* Loads a window that Paraver saved, and matches its rows to the bursts of a trace. */
#pragma once

#include "common/paraver/window.h"

/* Reads X.csv, and X.legend.csv if its values are codes. Returns 0, or -errno with `*window` NULL
 * and the reason in `messages`. The caller frees it. */
int prv_window_load(const char *path, const struct prv_trace *trace, struct prv_window **window,
                    struct prv_messages *messages);
