#include "common/paraver/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const prv_isa_names[PRV_ISA_COUNT] = { "Scalar", "SSE", "AVX2", "AVX512" };

static size_t without_suffix(const char *text, size_t length, const char *suffix)
{
    size_t size = strlen(suffix);

    return length >= size && memcmp(text + length - size, suffix, size) == 0 ? length - size
                                                                             : length;
}

size_t prv_stem_length(const char *path)
{
    return without_suffix(path, without_suffix(path, strlen(path), ".gz"), ".prv");
}

void prv_trace_free(struct prv_trace *trace)
{
    if (!trace)
        return;
    for (size_t i = 0; i < trace->thread_count; i++) {
        free(trace->threads[i].name);
        free(trace->threads[i].bursts);
    }
    free(trace->threads);
    free(trace->layout.first_task);
    free(trace->layout.first_thread);
    free(trace->path);
    free(trace);
}

static int compare_id_to_thread(const void *key, const void *element)
{
    const struct prv_thread *thread = element;
    uint32_t id = *(const uint32_t *)key;

    return (id >= thread->first_burst + thread->burst_count) - (id < thread->first_burst);
}

const struct prv_thread *prv_trace_thread_of(const struct prv_trace *trace, uint32_t burst_id)
{
    return bsearch(&burst_id, trace->threads, trace->thread_count, sizeof(*trace->threads),
                   compare_id_to_thread);
}

struct prv_thread_label prv_thread_label(const struct prv_thread *thread)
{
    struct prv_thread_label label;

    snprintf(label.text, sizeof(label.text), "%" PRIu32 ".%" PRIu32 ".%" PRIu32,
             thread->id.application, thread->id.task, thread->id.thread);
    return label;
}
