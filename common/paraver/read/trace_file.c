#include "common/paraver/read/trace_file.h"

#include "common/base/array.h"
#include "common/paraver/read/header.h"
#include "common/paraver/read/labels.h"
#include "common/paraver/read/records.h"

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
    int result = -ENOMEM;

    trace->path = absolute_path(lines->path);
    if (!trace->path || !pcf || !row)
        goto done;
    result = prv_header_read(lines, trace, &unit_ns);
    if (result)
        goto done;
    result = prv_pcf_read(pcf, &types, messages);
    if (result)
        goto done;
    result = prv_records_read(lines, unit_ns, &types, options, trace);
    if (result == 0)
        prv_row_read(row, trace, messages);
done:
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
    if (check_counters(loaded, path, messages))
        return -ENODATA;
    return result;
}
