/* Writes a trace's metrics beside it, as windows that Paraver imports. */
#pragma once

#include <stdio.h>

#include "common/paraver/placement.h"
#include "common/paraver/window.h"

enum prv_export {
    PRV_EXPORT_GFLOPS,
    PRV_EXPORT_INTENSITY,
    PRV_EXPORT_LOAD_PERCENT,
    PRV_EXPORT_ROOFS, /* this and the rest need a roofline */
    PRV_EXPORT_REGION,
    PRV_EXPORT_PROXIMITY, /* a file for each measured level */
    PRV_EXPORT_COUNT
};

/* In the order of the enum, NULL-terminated. */
extern const char *const prv_export_names[];

struct prv_export_request {
    const struct prv_trace *trace;
    const struct prv_window *window;     /* gives the path, unit and decimals; may be NULL */
    const struct prv_roofline *roofline; /* may be NULL */
    bool only_painted;                   /* a burst that the window does not paint gets 0 */
    FILE *protocol;                      /* is told of each window; may be NULL */
    /* If it is set, a burst that it does not keep gets 0. `index` counts within the thread. */
    bool (*keeps)(const void *context, const struct prv_thread *thread, uint32_t index);
    const void *context;
};

/* The absolute paths of windows, without their legends. A zeroed one is empty. */
struct prv_exported {
    char **paths;
    size_t count;
};

/* Why the trace or the roofline cannot give that export, with the remedy; NULL if they can. */
const char *prv_export_obstacle(const struct prv_export_request *request, enum prv_export export);

/* Replaces each file only once it is whole, and adds it to `exported`. Returns 0 or -errno, with
 * a message; an obstacle gives -ENODATA. */
int prv_export_write(const struct prv_export_request *request, enum prv_export export,
                     struct prv_exported *exported, struct prv_messages *messages);

void prv_exported_clear(struct prv_exported *exported);
