#include "common/paraver/trace.h"

#include <inttypes.h>

#include "common/base/array.h"
#include "common/paraver/read/header.h"
#include "common/paraver/read/labels.h"
#include "common/paraver/read/records.h"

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

/* Only the folder is resolved: the files that go with a linked trace lie beside the link. */
static char *absolute_path(const char *path)
{
    const char *name = text_base_name(path);
    char *folder = text_format("%.*s.", (int)(name - path), path);
    char *resolved = folder ? realpath(folder, NULL) : NULL;
    char *absolute = resolved ? text_format("%s/%s", resolved[1] ? resolved : "", name) : NULL;

    free(resolved);
    free(folder);
    return absolute;
}

static int check_counters(struct prv_trace *trace, const char *path, struct prv_messages *messages)
{
    if (!trace->knows_flops) {
        trace->total_flops = NAN;
        trace->quality |= QUALITY_FLOPS_MISSING;
    }
    if (!trace->knows_bytes) {
        trace->total_bytes = NAN;
        trace->quality |= QUALITY_BYTES_MISSING;
    }
    if (!trace->knows_flops)
        return PRV_FAIL(messages, -ENODATA,
                        "%s has no floating-point (FP) counters; trace again with "
                        "FP_ARITH_INST_RETIRED events, RETIRED_SSE_AVX_FLOPS:ANY or PAPI_DP_OPS in "
                        "one Extrae counter set with the loads and stores",
                        path);
    if (trace->knows_both)
        return 0;
    if (trace->counters_used & prv_memory_counters())
        PRV_WARN(messages,
                 "the FLOP and memory counters of %s are in different counter sets, so no burst "
                 "has an arithmetic intensity; trace again with both in one set",
                 path);
    else
        PRV_WARN(messages,
                 "%s has no memory counters, so no burst has an arithmetic intensity; trace again "
                 "with MEM_INST_RETIRED, LS_DISPATCH or PAPI_LD_INS and PAPI_SR_INS too",
                 path);
    return 0;
}

static int read_files(struct prv_lines *lines, const struct prv_load_options *options,
                      struct prv_trace *trace, struct prv_messages *messages)
{
    int stem = (int)prv_stem_length(lines->path);
    char *pcf = text_format("%.*s.pcf", stem, lines->path);
    char *row = text_format("%.*s.row", stem, lines->path);
    struct prv_event_types types;
    uint64_t unit_ns = 0;

    trace->path = absolute_path(lines->path);
    int result = trace->path && pcf && row ? 0 : -ENOMEM;
    result = result ?: prv_header_read(lines, trace, &unit_ns);
    result = result ?: prv_pcf_read(pcf, &types, messages);
    result = result ?: prv_records_read(lines, unit_ns, &types, options, trace);
    if (result == 0)
        prv_row_read(row, trace, messages);
    free(row);
    free(pcf);
    return result;
}

int prv_trace_load(const char *path, const struct prv_load_options *options,
                   struct prv_trace **trace, struct prv_messages *messages)
{
    struct prv_lines lines;

    *trace = NULL;
    int result = prv_lines_open(&lines, path, messages);
    if (result)
        return PRV_FAIL(messages, result, "cannot read %s: %s; name a .prv or .prv.gz file", path,
                        strerror(-result));
    struct prv_trace *loaded = calloc(1, sizeof(*loaded));
    result = loaded ? read_files(&lines, options, loaded, messages) : -ENOMEM;
    prv_lines_close(&lines);
    if (result) {
        prv_trace_free(loaded);
        return result;
    }
    *trace = loaded;
    if (loaded->quality & QUALITY_INCOMPLETE)
        result = PRV_FAIL(
            messages, -ENODATA,
            "%s is truncated: it ends inside line %zu, so only the bursts before "
            "that were read; copy or merge the trace again, or add a final newline if it is whole",
            path, lines.number);
    return check_counters(loaded, path, messages) ?: result;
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

    return id < thread->first_burst ? -1 : id - thread->first_burst >= thread->burst_count;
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
