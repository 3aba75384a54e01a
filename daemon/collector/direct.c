#include "daemon/collector/direct.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/frames.h"
#include "daemon/collector/answer.h"
#include "daemon/collector/collector.h"

static bool serve_one(struct collector *collector)
{
    struct message message;
    void *bytes;
    size_t size;

    if (frame_receive(STDIN_FILENO, &bytes, &size) != 0)
        return false;
    int result = message_decode(bytes, size, &message);
    free(bytes);
    if (result)
        return false;
    collector_handle(collector, &direct_peer, &message);
    message_release(&message);
    return true;
}

void direct_serve(const char *results_dir, size_t bytes_max)
{
    struct listener no_sockets = { 0 };
    struct collector collector = { .listener = &no_sockets,
                                   .is_private = true,
                                   .bytes_max = bytes_max,
                                   .results_dir = results_dir,
                                   .lock = PTHREAD_MUTEX_INITIALIZER };

    journals_prune(results_dir);
    pthread_mutex_lock(&collector.lock);
    while (serve_one(&collector))
        continue;
    for (size_t i = 0; i < collector.run_count; i++)
        live_run_free(collector.runs[i]);
    free(collector.runs);
    pthread_mutex_unlock(&collector.lock);
}
