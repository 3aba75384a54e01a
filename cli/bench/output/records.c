/* The lines of benchmarks.jsonl. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/bench/output/lines.h"
#include "cli/bench/output/output.h"
#include "common/files/json.h"
#include "common/store/benchmarks.h"
#include "common/store/stored_rates.h"

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Takes ownership, and returns the object with its keys sorted, as carm-roofline has them. */
static json_object *sorted(json_object *object)
{
    enum { KEY_MAX = 48 };
    json_object *result = object ? json_object_new_object() : NULL;
    const char *keys[KEY_MAX];
    size_t count = 0;

    /* The functions that stand for these two members came only with json-c 0.16. */
    for (struct lh_entry *entry = result ? json_object_get_object(object)->head : NULL;
         entry && count < KEY_MAX; entry = entry->next)
        keys[count++] = lh_entry_k(entry);
    qsort(keys, count, sizeof(*keys), compare_keys);
    for (size_t i = 0; i < count; i++)
        json_put(result, keys[i], json_object_get(json_object_object_get(object, keys[i])));
    json_object_put(object);
    return result;
}

struct record_name {
    char text[160];
};

static struct record_name level_name(const struct measurement *measurement)
{
    struct record_name name;

    if (measurement->is_sweep)
        snprintf(name.text, sizeof(name.text), "sweep%02u", measurement->index);
    else
        snprintf(name.text, sizeof(name.text), "%s", roof_level_names[measurement->level]);
    return name;
}

static struct record_name measurement_name(const struct measurement *measurement)
{
    const struct kernel *kernel = &measurement->kernel;
    const char *isa = isa_names[kernel->isa], *type = data_type_names[kernel->type];
    const char *operation = operation_names[kernel->operation];
    struct record_name name;
    char data[80];

    snprintf(data, sizeof(data), "%uld_%ust_%s%.8s_%" PRIu64, kernel->pattern.loads,
             kernel->pattern.stores, kernel->pattern.in_place ? "inplace_" : "",
             level_name(measurement).text, measurement_bytes(measurement));
    if (measurement_is_arithmetic(measurement))
        snprintf(name.text, sizeof(name.text), "%s_arith_%s_%s_t%u", isa, operation, type,
                 measurement->threads);
    else if (measurement_is_memory(measurement))
        snprintf(name.text, sizeof(name.text), "%s_mem_%s_%s_t%u", isa, data, type,
                 measurement->threads);
    else
        snprintf(name.text, sizeof(name.text), "%s_mixed_%s_%s_p%03u_%ua_%um_%s_t%u", isa,
                 operation, type, measurement->index, kernel->operation_count,
                 kernel->pattern_count, data, measurement->threads);
    for (char *c = name.text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return name;
}

/* carm-roofline takes records with different clocks for different roofs. A disturbance can only
 * lower a reading, so a roof has the highest of its measurements'. */
static double roof_clock_hz(const struct measurements *measurements,
                            const struct measurement *measurement)
{
    double clock_hz = 0;

    FOR_EACH_MEASUREMENT (other, measurements) {
        if (measurement_shares_roof(other, measurement))
            clock_hz = fmax(clock_hz, other->timing.clock_hz);
    }
    return clock_hz;
}

static json_object *new_record(const struct bench_results *results,
                               const struct measurement *measurement, const char *type)
{
    json_object *record = json_object_new_object();
    double clock_hz = roof_clock_hz(results->measurements, measurement);

    json_put_text(record, "type", type);
    json_put_text(record, "machine", results->name);
    json_put_text(record, "timestamp", results->timestamp);
    json_put_text(record, "isa", isa_names[measurement->kernel.isa]);
    json_put_text(record, "data_type", data_type_names[measurement->kernel.type]);
    json_put_count(record, "operand_bytes", measurement->operand_bytes);
    json_put_count(record, "num_threads", measurement->threads);
    json_put_count(record, "cores_used",
                   topology_cores_used(results->topology, measurement->threads));
    json_object *affinity = json_put(record, "thread_affinity", json_object_new_array());
    for (uint32_t i = 0; i < measurement->threads; i++)
        json_put_count(affinity, NULL, results->topology->cpus[i].number);
    if (clock_hz > 0)
        json_put_real(record, "frequency_hz", clock_hz);
    if (results->clock_limit_hz)
        json_put_count(record, "actual_frequency_hz", results->clock_limit_hz);
    json_put_flag(record, "frequency_overridden", results->config->set_frequency);
    if (results->config->simulator)
        json_put_text(record, "sim_cmd", results->config->simulator);
    return record;
}

static void put_timing(json_object *object, const struct measurement *measurement)
{
    double seconds = measurement->timing.pass_s[0] * (double)measurement->timing.passes;

    json_put_text(object, "name", measurement_name(measurement).text);
    json_put_count(object, "repetitions", measurement->timing.passes);
    json_put_real(object, "time_seconds", seconds);
    if (measurement->timing.clock_hz > 0) {
        json_put_real(object, "kernel_frequency_hz", measurement->timing.clock_hz);
        json_put_real(object, "kernel_frequency_error", timing_clock_error(&measurement->timing));
        json_put_count(object, "cycles", (uint64_t)llround(seconds * measurement->timing.clock_hz));
    }
    benchmark_put_doubt(object, measurement->doubt);
    json_put_real(object, "spread", timing_spread(&measurement->timing));
    json_put_count(object, "visits", measurement->timing.visits);
    json_put_count(object, "kernel", measurement->function);
    json_put_count(object, "blocks_per_pass", measurement->blocks);
    json_put_real(object,
                  measurement_is_memory(measurement) ? "bandwidth_gbps" : "performance_gops",
                  measurement_rate(measurement) / 1e9);
}

/* carm-roofline exports a roof only if its levels have one layout_mode, so where carm chose a
 * layout for each level, the mode is the option's. */
static enum layout layout_mode(const struct benchmark_config *config,
                               const struct measurement *measurement)
{
    if (config->test == TEST_ROOFLINE && measurement->layout_is_auto)
        return LAYOUT_AUTO;
    return measurement->kernel.layout;
}

static void put_data(json_object *record, const struct benchmark_config *config,
                     const struct measurement *measurement)
{
    const struct access_pattern *pattern = &measurement->kernel.pattern;
    char ratio[24];

    snprintf(ratio, sizeof(ratio), "%u:%u", pattern->loads, pattern->stores);
    json_put_text(record, "load_store_ratio", ratio);
    json_put_count(record, "num_loads", pattern->loads);
    json_put_count(record, "num_stores", pattern->stores);
    json_put_text(record, "cache_level", roof_level_names[measurement->level]);
    json_put_text(record, "memory_level_name", level_name(measurement).text);
    json_put_text(record, "layout", layout_names[measurement->kernel.layout]);
    json_put_text(record, "layout_mode", layout_names[layout_mode(config, measurement)]);
    json_put_count(record, "size_per_thread_bytes", measurement->size_bytes);
    json_put_count(record, "working_set_bytes",
                   measurement_bytes(measurement) * measurement->threads);
}

static json_object *arithmetic_record(const struct bench_results *results,
                                      const struct measurement *measurement)
{
    bool is_combined = measurement->kernel.operation == OP_FMA_ADD;
    json_object *record =
        new_record(results, measurement, is_combined ? RECORD_COMBINED_ARITHMETIC : "arithmetic");

    put_timing(record, measurement);
    json_put_text(record, "operation", operation_names[measurement->kernel.operation]);
    json_put_count(record, "num_ops", measurement_operations(measurement));
    if (!is_combined)
        json_put_count(record, "ops_per_instruction",
                       measurement_operations(measurement) / measurement_instructions(measurement));
    json_put_real(record, "ops_per_cycle",
                  measurement_per_cycle(measurement, measurement_operations(measurement)));
    json_put_real(record, "ipc",
                  measurement_per_cycle(measurement, measurement_instructions(measurement)));
    return record;
}

/* The sharing is that of the whole machine, as a program may get CPUs that the benchmark had not.
 * DRAM is one instance, as in machine.json. Those that share an L1 are the threads of a core. */
static void put_sharing(json_object *record, const struct bench_results *results,
                        const struct measurement *measurement)
{
    const struct machine *machine = results->machine;
    const struct memory_level *first = machine->levels;
    enum roof_level level = measurement->level;

    if (machine->level_count != results->topology->cache_count + 1 || !first->sharing_threads)
        return;
    if (level == LEVEL_DRAM) {
        json_put_count(record, "instances_used", 1);
        json_put_count(record, "sharing_cores", first->instances);
        return;
    }
    json_put_count(record, "instances_used",
                   topology_caches_used(results->topology, level, measurement->threads));
    json_put_count(record, "sharing_cores",
                   MAX(machine->levels[level].sharing_threads / first->sharing_threads, 1));
}

static json_object *memory_record(const struct bench_results *results,
                                  const struct measurement *measurement)
{
    json_object *record =
        new_record(results, measurement,
                   measurement->kernel.pattern.in_place ? RECORD_IN_PLACE_MEMORY : "memory");

    put_timing(record, measurement);
    put_data(record, results->config, measurement);
    put_sharing(record, results, measurement);
    json_put_real(record, "ipc",
                  measurement_per_cycle(measurement, measurement_instructions(measurement)) *
                      measurement->threads);
    return record;
}

static json_object *mixed_point(const struct measurement *measurement)
{
    json_object *point = json_object_new_object();

    put_timing(point, measurement);
    json_put_count(point, "point_index", measurement->index);
    json_put_count(point, "num_arithmetic_instructions", measurement->kernel.operation_count);
    json_put_count(point, "memory_pattern_repeats", measurement->kernel.pattern_count);
    json_put_count(point, "operations_per_thread", measurement_operations(measurement));
    json_put_count(point, "bytes_per_thread", measurement_bytes(measurement));
    json_put_real(point, "requested_arithmetic_intensity", measurement->intensity);
    json_put_real(point, "arithmetic_intensity", measurement_intensity(measurement));
    return sorted(point);
}

/* Takes the measurements of a series from `*next` on. */
static json_object *mixed_record(const struct bench_results *results,
                                 const struct measurement **next)
{
    const struct measurement *first = *next, *end = measurements_end(results->measurements);
    json_object *record = new_record(results, first, "mixed");
    json_object *points = json_put(record, "points", json_object_new_array());

    put_data(record, results->config, first);
    json_put_text(record, "operation", operation_names[first->kernel.operation]);
    for (; *next < end && measurement_shares_series(*next, first); ++*next) {
        json_put(points, NULL, mixed_point(*next));
        benchmark_put_doubt(record, (*next)->doubt);
    }
    return record;
}

static json_object *rate_record(const struct bench_results *results,
                                const struct measurement *measurement)
{
    return measurement_is_arithmetic(measurement) ? arithmetic_record(results, measurement)
                                                  : memory_record(results, measurement);
}

static bool is_extra_ceiling_of(const struct measurement *extra, const struct measurement *usual)
{
    if (!measurement_shares_roof(extra, usual))
        return false;
    if (measurement_is_arithmetic(usual))
        return usual->kernel.operation == OP_FMA && extra->kernel.operation == OP_FMA_ADD;
    return !usual->kernel.pattern.in_place && extra->kernel.pattern.in_place &&
           extra->level == usual->level;
}

/* Takes the measurement at `*next`, and its extra ceilings, which are planned right after it.
 * Extra ceilings are withheld with their usual one, since carm-roofline's converter would refuse
 * them as lines of their own. */
static json_object *ceiling_record(const struct bench_results *results,
                                   const struct measurement **next)
{
    const struct measurement *usual = (*next)++, *end = measurements_end(results->measurements);
    json_object *record = rate_record(results, usual), *extras = NULL;

    for (; *next < end && is_extra_ceiling_of(*next, usual); ++*next) {
        if ((*next)->is_withheld)
            continue;
        if (!extras)
            extras = json_put(record, RECORD_EXTRA_CEILINGS, json_object_new_array());
        json_put(extras, NULL, sorted(rate_record(results, *next)));
    }
    return record;
}

int output_append_records(const struct bench_results *results, const char *path)
{
    const struct measurement *measurement = results->measurements->items,
                             *end = measurements_end(results->measurements);
    struct lines lines;
    const struct machine_rates *unwritten_rates = results->rates;
    int result = 0;

    if (lines_open(&lines) != 0)
        return -ENOMEM;
    while (measurement < end && result == 0) {
        bool is_withheld = measurement->is_withheld;
        json_object *record = results->config->test == TEST_MIXED
                                  ? mixed_record(results, &measurement)
                                  : ceiling_record(results, &measurement);

        if (is_withheld) {
            json_object_put(record);
            continue;
        }
        if (unwritten_rates)
            stored_rates_put(record, unwritten_rates);
        unwritten_rates = NULL;
        result = json_write_line(lines.file, sorted(record));
    }
    return lines_append(&lines, path, result);
}
