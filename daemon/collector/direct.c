#include "daemon/collector/direct.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/frames.h"
#include "daemon/collector/answer.h"
#include "daemon/collector/collector.h"

static int serve_one(struct collector *collector)
{
    struct message message;
    void *bytes;
    size_t size;
    int result = frame_receive(STDIN_FILENO, &bytes, &size);

    if (result)
        return result;
    result = message_decode(bytes, size, &message);
    free(bytes);
    if (result)
        return result;
    collector_handle(collector, &direct_peer, &message);
    return 0;
}

void direct_serve(const char *results_dir, size_t bytes_max)
{
    struct listener no_sockets = { 0 };
    struct collector collector = { .listener = &no_sockets,
                                   .is_private = true,
                                   .bytes_max = bytes_max,
                                   .results_dir = results_dir };

    collector_init(&collector);
    journals_prune(results_dir);
    while (serve_one(&collector) == 0)
        continue;
    for (size_t i = 0; i < collector.run_count; i++)
        live_run_release(collector.runs[i]);
    free(collector.runs);
}
