/* The trace of Paraver mode. A thread loads it, so that the page can show the progress. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "common/counters/request.h"
#include "common/paraver/export.h"
#include "common/paraver/query/index.h"

struct paraver_options {
    const char *trace_path; /* NULL outside Paraver mode */
    const char *window_path;
    bool uses_semantic_window;
    struct counter_request declared;
};

struct served_trace {
    struct paraver_options options;
    pthread_t loader;
    pthread_mutex_t export_locks[PRV_EXPORT_COUNT]; /* two of a kind would mix their files */
    atomic_uint permille_read;
    atomic_bool is_cancelled, is_loaded;

    /* Once is_loaded, these never change. After an error they hold what could be read, or NULL. */
    struct prv_trace *trace;
    struct prv_window *window;
    struct prv_index *index;
    struct prv_messages messages;
    bool has_failed;
};

/* Starts the load, unless the options name no trace: then `*served` is NULL. A bad trace is no
 * failure here, as the roofs still show. Returns 0 or -errno, and logs. */
int served_trace_open(const struct paraver_options *options, struct served_trace **served);

/* Cancels a load that is under way. Freeing NULL is fine. */
void served_trace_free(struct served_trace *served);
