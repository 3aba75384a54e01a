#include "daemon/dashboard/api/served_trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/console/log.h"
#include "common/paraver/read/trace_file.h"
#include "common/paraver/read/window_file.h"

static int note_progress(double share, void *context)
{
    struct served_trace *served = context;

    served->permille_read = (unsigned)(1000 * share);
    return served->is_cancelled ? -ECANCELED : 0;
}

static void log_outcome(const struct served_trace *served)
{
    const struct prv_messages *messages = &served->messages;

    for (size_t i = 0; i < messages->warnings.count; i++)
        log_warning("%s", messages->warnings.items[i]);
    if (messages->error)
        log_warning("%s", messages->error);
    if (served->trace && served->index)
        log_info("%s has %" PRIu32 " bursts, and %" PRIu32 " of them are plotted",
                 served->trace->path, served->trace->burst_count, served->index->plotted_count);
}

static void *load(void *context)
{
    struct served_trace *served = context;
    const struct paraver_options *options = &served->options;
    struct prv_messages *messages = &served->messages;
    struct prv_load_options loading = { options->declared, note_progress, served };
    int result = prv_trace_load(options->trace_path, &loading, &served->trace, messages);

    if (served->is_cancelled)
        return NULL;
    if (result == 0 && options->window_path)
        result = prv_window_load(options->window_path, served->trace, &served->window, messages);
    if (served->trace)
        served->index = prv_index_new(served->trace, served->window);
    if (served->trace && !served->index)
        result = -ENOMEM;
    if (result && !messages->error)
        prv_note_error(messages, strdup(prv_error_text(messages, result)));
    served->has_failed = result != 0;
    log_outcome(served);
    served->is_loaded = true;
    return NULL;
}

int served_trace_open(const struct paraver_options *options, struct served_trace **served)
{
    *served = NULL;
    if (!options->trace_path)
        return 0;
    struct served_trace *fresh = calloc(1, sizeof(*fresh));
    int error = ENOMEM;
    if (fresh) {
        fresh->options = *options;
        for (size_t i = 0; i < PRV_EXPORT_COUNT; i++)
            pthread_mutex_init(&fresh->export_locks[i], NULL);
        error = pthread_create(&fresh->loader, NULL, load, fresh);
    }
    if (error) {
        log_error("cannot start to read %s: %s", options->trace_path, strerror(error));
        log_hint("raise the limits on memory and processes that 'ulimit -a' shows");
        free(fresh);
        return -error;
    }
    *served = fresh;
    return 0;
}

void served_trace_free(struct served_trace *served)
{
    if (!served)
        return;
    served->is_cancelled = true;
    pthread_join(served->loader, NULL);
    prv_index_free(served->index);
    prv_window_free(served->window);
    prv_trace_free(served->trace);
    prv_messages_clear(&served->messages);
    free(served);
}
