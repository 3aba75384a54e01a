#include "common/store/benchmarks.h"

#include <math.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/json.h"
#include "common/store/legacy_names.h"

static bool is_sweep(json_object *record)
{
    const char *name = json_get_text(record, "memory_level_name");
    const char *level = json_get_text(record, "cache_level");

    return name && level && strcmp(name, level) != 0;
}

static bool read_memory(json_object *record, struct measured_rate *measured)
{
    const char *ratio = json_get_text(record, "load_store_ratio");
    int level = json_get_choice(record, "cache_level", roof_level_names);

    measured->is_memory = true;
    measured->level = (enum roof_level)level;
    measured->rate = json_get_number(record, "bandwidth_gbps") * 1e9;
    return level >= 0 && ratio && access_pattern_parse(ratio, &measured->pattern);
}

static bool read_arithmetic(json_object *record, struct measured_rate *measured)
{
    int operation = json_get_choice(record, "operation", operation_names);

    measured->operation = (enum operation)operation;
    measured->rate = json_get_number(record, "performance_gops") * 1e9;
    return operation >= 0;
}

static uint32_t get_count(json_object *record, const char *key)
{
    double count = json_get_number(record, key);

    return count >= 1 && count <= INT32_MAX ? (uint32_t)count : 0;
}

void benchmark_read_doubt(json_object *record, char doubt[DOUBT_SIZE])
{
    const char *reason = json_get_text(record, "doubtful_reason");

    *doubt = '\0';
    if (json_object_get_boolean(json_object_object_get(record, "doubtful")) &&
        !json_is_false(record, "doubtful"))
        text_copy_whole_characters(doubt, DOUBT_SIZE,
                                   reason && *reason ? reason : "its record says so");
}

void benchmark_put_doubt(json_object *record, const char *doubt)
{
    if (!*doubt)
        return;
    json_put_flag(record, "doubtful", true);
    json_put_text(record, "doubtful_reason", doubt);
}

static void read_conditions(json_object *record, struct measured_rate *measured)
{
    measured->cores = get_count(record, "cores_used");
    measured->instances = get_count(record, "instances_used");
    measured->sharing_cores = get_count(record, "sharing_cores");
    benchmark_read_doubt(record, measured->doubt);
}

static bool read_roof_key(json_object *record, struct measured_rate *measured)
{
    int isa = isa_named(json_get_text(record, "isa"));
    int type = json_get_choice(record, "data_type", data_type_names);
    double threads = json_get_number(record, "num_threads");

    if (isa < 0 || type < 0 || !(threads >= 1 && threads <= INT32_MAX) || threads != floor(threads))
        return false;
    measured->isa = (enum isa)isa;
    measured->type = (enum data_type)type;
    measured->threads = (uint32_t)threads;
    double frequency_hz = json_get_number(record, "actual_frequency_hz");
    measured->frequency_hz = isfinite(frequency_hz) && frequency_hz > 0 ? frequency_hz : 0;
    text_copy(measured->timestamp, sizeof(measured->timestamp),
              json_get_text(record, "timestamp") ?: "");
    read_conditions(record, measured);
    return true;
}

int benchmark_visit_records(json_object *line, jsonl_visitor *visit, void *context)
{
    json_object *extras = json_object_object_get(line, RECORD_EXTRA_CEILINGS);
    int result = visit(line, context);

    for (size_t i = 0; result == 0 && i < json_get_length(extras); i++)
        result = visit(json_object_array_get_idx(extras, i), context);
    return result;
}

/* carm-roofline's converter makes a record of each 0 that a CSV file has for "not measured". */
static bool is_unmeasured(json_object *record)
{
    return json_object_object_get(record, "legacy_source") &&
           (json_get_number(record, "bandwidth_gbps") == 0 ||
            json_get_number(record, "performance_gops") == 0);
}

enum benchmark_kind benchmark_read(json_object *record, struct measured_rate *measured)
{
    enum { ARITHMETIC, COMBINED, MEMORY, IN_PLACE, MIXED };
    static const char *const types[] = { "arithmetic", RECORD_COMBINED_ARITHMETIC,
                                         "memory",     RECORD_IN_PLACE_MEMORY,
                                         "mixed",      NULL };
    int type = json_get_choice(record, "type", types);

    *measured = (struct measured_rate){ .pattern.in_place = type == IN_PLACE };
    if (type < 0)
        return json_get_text(record, "type") ? BENCHMARK_UNKNOWN : BENCHMARK_INVALID;
    if (is_unmeasured(record))
        return BENCHMARK_UNKNOWN;
    bool valid =
        read_roof_key(record, measured) && (type < MEMORY || read_memory(record, measured));
    if (type == MIXED)
        return valid && read_arithmetic(record, measured) ? BENCHMARK_MIXED : BENCHMARK_UNKNOWN;
    valid = valid && (type >= MEMORY || read_arithmetic(record, measured)) &&
            isfinite(measured->rate) && measured->rate > 0;
    if (is_sweep(record))
        return valid && measured->is_memory ? BENCHMARK_SWEEP : BENCHMARK_UNKNOWN;
    return valid ? BENCHMARK_CEILING : BENCHMARK_INVALID;
}
