/* The lines of benchmarks.jsonl. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/bench/output/lines.h"
#include "cli/bench/output/output.h"
#include "common/files/json.h"
#include "common/store/benchmarks.h"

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

    for (struct lh_entry *entry = result ? lh_table_head(json_object_get_object(object)) : NULL;
         entry && count < KEY_MAX; entry = lh_entry_next(entry))
        keys[count++] = lh_entry_k(entry);
    qsort(keys, count, sizeof(*keys), compare_keys);
    for (size_t i = 0; i < count; i++)
        json_put(result, keys[i], json_object_get(json_object_object_get(object, keys[i])));
    json_object_put(object);
    return result;
}

struct word {
    char text[160];
};

static struct word level_name(const struct job *job)
{
    struct word name;

    if (job->is_sweep)
        snprintf(name.text, sizeof(name.text), "sweep%02u", job->point);
    else
        snprintf(name.text, sizeof(name.text), "%s", roof_level_names[job->level]);
    return name;
}

static struct word job_name(const struct job *job)
{
    const struct kernel *kernel = &job->kernel;
    const char *isa = isa_names[kernel->isa], *type = data_type_names[kernel->type];
    const char *operation = operation_names[kernel->operation];
    struct word name;
    char data[80];

    snprintf(data, sizeof(data), "%uld_%ust_%s%.8s_%" PRIu64, kernel->pattern.loads,
             kernel->pattern.stores, kernel->pattern.in_place ? "inplace_" : "",
             level_name(job).text, job_bytes(job));
    if (job_is_arithmetic(job))
        snprintf(name.text, sizeof(name.text), "%s_arith_%s_%s_t%u", isa, operation, type,
                 job->threads);
    else if (job_is_memory(job))
        snprintf(name.text, sizeof(name.text), "%s_mem_%s_%s_t%u", isa, data, type, job->threads);
    else
        snprintf(name.text, sizeof(name.text), "%s_mixed_%s_%s_p%03u_%ua_%um_%s_t%u", isa,
                 operation, type, job->point, kernel->operation_count, kernel->pattern_count, data,
                 job->threads);
    for (char *c = name.text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return name;
}

/* carm-roofline takes records with different clocks for different roofs. A disturbance can only
 * lower a reading, so a roof has the highest of its measurements'. */
static double roof_clock_hz(const struct jobs *jobs, const struct job *job)
{
    double clock_hz = 0;

    for (const struct job *other = jobs->items; other < jobs_end(jobs); other++) {
        if (job_shares_roof(other, job))
            clock_hz = fmax(clock_hz, other->timing.clock_hz);
    }
    return clock_hz;
}

static json_object *new_record(const struct results *results, const struct job *job,
                               const char *type)
{
    json_object *record = json_object_new_object();
    double clock_hz = roof_clock_hz(results->jobs, job);

    json_put_text(record, "type", type);
    json_put_text(record, "machine", results->name);
    json_put_text(record, "timestamp", results->timestamp);
    json_put_text(record, "isa", isa_names[job->kernel.isa]);
    json_put_text(record, "data_type", data_type_names[job->kernel.type]);
    json_put_count(record, "operand_bytes", job->operand_bytes);
    json_put_count(record, "num_threads", job->threads);
    json_object *affinity = json_put(record, "thread_affinity", json_object_new_array());
    for (uint32_t i = 0; i < job->threads; i++)
        json_put_count(affinity, NULL, results->cpus[i].number);
    if (clock_hz > 0)
        json_put_real(record, "frequency_hz", clock_hz);
    if (results->clock_limit_hz)
        json_put_count(record, "actual_frequency_hz", results->clock_limit_hz);
    json_put_flag(record, "frequency_overridden", results->request->set_frequency);
    if (results->request->simulator)
        json_put_text(record, "sim_cmd", results->request->simulator);
    return record;
}

static void put_timing(json_object *object, const struct job *job)
{
    double seconds = job->timing.pass_s[0] * (double)job->timing.passes;

    json_put_text(object, "name", job_name(job).text);
    json_put_count(object, "repetitions", job->timing.passes);
    json_put_real(object, "time_seconds", seconds);
    if (job->timing.clock_hz > 0) {
        json_put_real(object, "kernel_frequency_hz", job->timing.clock_hz);
        json_put_count(object, "cycles", (uint64_t)llround(seconds * job->timing.clock_hz));
    }
    json_put_real(object, "spread", job_spread(job));
    json_put_count(object, "visits", job->timing.visits);
    json_put_count(object, "kernel", job->function);
    json_put_count(object, "blocks_per_pass", job->blocks);
    json_put_real(object, job_is_memory(job) ? "bandwidth_gbps" : "performance_gops",
                  job_rate(job) / 1e9);
}

/* carm-roofline exports a roof only if its levels have one layout_mode, so where carm chose a
 * layout for each level, the mode is the option's. */
static enum layout layout_mode(const struct request *request, const struct job *job)
{
    if (request->test == TEST_ROOFLINE && job->layout_is_auto)
        return LAYOUT_AUTO;
    return job->kernel.layout;
}

static void put_data(json_object *record, const struct request *request, const struct job *job)
{
    const struct access_pattern *pattern = &job->kernel.pattern;
    char ratio[24];

    snprintf(ratio, sizeof(ratio), "%u:%u", pattern->loads, pattern->stores);
    json_put_text(record, "load_store_ratio", ratio);
    json_put_count(record, "num_loads", pattern->loads);
    json_put_count(record, "num_stores", pattern->stores);
    json_put_text(record, "cache_level", roof_level_names[job->level]);
    json_put_text(record, "memory_level_name", level_name(job).text);
    json_put_text(record, "layout", layout_names[job->kernel.layout]);
    json_put_text(record, "layout_mode", layout_names[layout_mode(request, job)]);
    json_put_count(record, "size_per_thread_bytes", job->size_bytes);
    json_put_count(record, "working_set_bytes", job_bytes(job) * job->threads);
}

static json_object *arithmetic_record(const struct results *results, const struct job *job)
{
    bool is_combined = job->kernel.operation == OP_FMA_ADD;
    json_object *record =
        new_record(results, job, is_combined ? RECORD_COMBINED_ARITHMETIC : "arithmetic");

    put_timing(record, job);
    json_put_text(record, "operation", operation_names[job->kernel.operation]);
    json_put_count(record, "num_ops", job_operations(job));
    if (!is_combined)
        json_put_count(record, "ops_per_instruction", job_operations(job) / job_instructions(job));
    json_put_real(record, "ops_per_cycle", job_per_cycle(job, job_operations(job)));
    json_put_real(record, "ipc", job_per_cycle(job, job_instructions(job)));
    return record;
}

static json_object *memory_record(const struct results *results, const struct job *job)
{
    json_object *record =
        new_record(results, job, job->kernel.pattern.in_place ? RECORD_IN_PLACE_MEMORY : "memory");

    put_timing(record, job);
    put_data(record, results->request, job);
    json_put_real(record, "ipc", job_per_cycle(job, job_instructions(job)) * job->threads);
    return record;
}

static json_object *mixed_point(const struct job *job)
{
    json_object *point = json_object_new_object();

    put_timing(point, job);
    json_put_count(point, "point_index", job->point);
    json_put_count(point, "num_arithmetic_instructions", job->kernel.operation_count);
    json_put_count(point, "memory_pattern_repeats", job->kernel.pattern_count);
    json_put_count(point, "operations_per_thread", job_operations(job));
    json_put_count(point, "bytes_per_thread", job_bytes(job));
    json_put_real(point, "requested_arithmetic_intensity", job->intensity);
    json_put_real(point, "arithmetic_intensity", job_intensity(job));
    return sorted(point);
}

/* Takes the jobs of a series from `*next` on. */
static json_object *mixed_record(const struct results *results, const struct job **next)
{
    const struct job *first = *next, *end = jobs_end(results->jobs);
    json_object *record = new_record(results, first, "mixed");
    json_object *points = json_put(record, "points", json_object_new_array());

    put_data(record, results->request, first);
    json_put_text(record, "operation", operation_names[first->kernel.operation]);
    for (; *next < end && job_shares_series(*next, first); ++*next)
        json_put(points, NULL, mixed_point(*next));
    return record;
}

static json_object *rate_record(const struct results *results, const struct job *job)
{
    return job_is_arithmetic(job) ? arithmetic_record(results, job) : memory_record(results, job);
}

static bool is_extra_ceiling_of(const struct job *extra, const struct job *usual)
{
    if (!job_shares_roof(extra, usual))
        return false;
    if (job_is_arithmetic(usual))
        return usual->kernel.operation == OP_FMA && extra->kernel.operation == OP_FMA_ADD;
    return !usual->kernel.pattern.in_place && extra->kernel.pattern.in_place &&
           extra->level == usual->level;
}

/* Takes the job at `*next`, and its extra ceilings, which are planned right after it. */
static json_object *ceiling_record(const struct results *results, const struct job **next)
{
    const struct job *usual = (*next)++, *end = jobs_end(results->jobs);
    json_object *record = rate_record(results, usual), *extras = NULL;

    for (; *next < end && is_extra_ceiling_of(*next, usual); ++*next) {
        if (!extras)
            extras = json_put(record, RECORD_EXTRA_CEILINGS, json_object_new_array());
        json_put(extras, NULL, sorted(rate_record(results, *next)));
    }
    return record;
}

int output_append_records(const struct results *results, const char *path)
{
    const struct job *job = results->jobs->items, *end = jobs_end(results->jobs);
    struct lines lines;
    int result = 0;

    if (!lines_open(&lines))
        return -ENOMEM;
    while (job < end && result == 0) {
        json_object *record = results->request->test == TEST_MIXED ? mixed_record(results, &job)
                                                                   : ceiling_record(results, &job);

        result = json_write_line(lines.file, sorted(record));
    }
    return lines_append(&lines, path, result);
}
