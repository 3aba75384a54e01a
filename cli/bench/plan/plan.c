#include "cli/bench/plan/plan.h"

#include <math.h>

#include "cli/bench/plan/sizes.h"
#include "cli/bench/progress/progress.h"
#include "common/base/array.h"
#include "common/console/units.h"

struct measurement_plan {
    const struct benchmark_config *config;
    const struct topology *topology;
    uint64_t memory_bytes;
    struct measurements *measurements;
    bool lacks_memory;
};

static void add(struct measurement_plan *plan, struct measurement measurement)
{
    plan->lacks_memory |=
        ARRAY_APPEND(plan->measurements->items, plan->measurements->count, measurement) != 0;
}

static const struct type_patterns *patterns_for(const struct kernel *kernel)
{
    return &patterns_of(kernel->isa)->types[kernel->type];
}

static bool has_operation(const struct measurement_plan *plan,
                          const struct measurement *measurement, enum operation operation)
{
    return set_has(plan->config->operations, operation == OP_FMA_ADD ? OP_FMA : operation) &&
           patterns_for(&measurement->kernel)->operations[operation];
}

static void add_arithmetic(struct measurement_plan *plan, struct measurement measurement)
{
    kernel_shape_arithmetic(&measurement.kernel);
    for (; measurement.kernel.operation < OP_COUNT; measurement.kernel.operation++) {
        if (has_operation(plan, &measurement, measurement.kernel.operation))
            add(plan, measurement);
    }
}

/* What --mem-layouts says of the level, or else the topology file. */
static enum layout asked_layout(const struct measurement_plan *plan, enum roof_level level)
{
    const struct number_list *asked = &plan->config->layouts;
    size_t place = level == LEVEL_DRAM ? plan->topology->cache_count : level;
    enum layout layout = LAYOUT_AUTO;

    if (asked->count)
        layout = asked->items[asked->count > 1 ? place : 0];
    return layout == LAYOUT_AUTO ? plan->topology->layouts[level] : layout;
}

static enum layout automatic_layout(const struct benchmark_config *config, enum roof_level level)
{
    /* A change of layout would put a step into a sweep's curve that is no cache's. */
    if (config->test == TEST_SWEEP)
        return LAYOUT_SPLIT;
    for (size_t i = 0; i < config->levels.count; i++) {
        if (config->levels.items[i] > level)
            return LAYOUT_SINGLE;
    }
    return LAYOUT_SPLIT;
}

static void give_data(const struct measurement_plan *plan, struct measurement *measurement,
                      enum roof_level level, uint64_t bytes)
{
    measurement->level = level;
    measurement->size_bytes = bytes;
    measurement->exceeds_caches = size_exceeds_caches(plan->topology, bytes, measurement->threads);
    measurement->kernel.layout = asked_layout(plan, level);
    measurement->layout_is_auto = measurement->kernel.layout == LAYOUT_AUTO;
    if (measurement->layout_is_auto)
        measurement->kernel.layout = automatic_layout(plan->config, level);
    kernel_shape_memory(&measurement->kernel);
}

/* Programs that update an array in place, as daxpy and scaling do, spare the read that allocates
 * a stored line, and so pass the usual roof of every level that has lines to allocate. */
static void add_in_place(struct measurement_plan *plan, struct measurement measurement)
{
    if (measurement.level == LEVEL_L1 || measurement.kernel.pattern.loads != 2 ||
        measurement.kernel.pattern.stores != 1)
        return;
    measurement.kernel.layout = LAYOUT_SPLIT;
    measurement.layout_is_auto = false;
    for (uint32_t loads = 2; loads >= 1; loads--) {
        measurement.kernel.pattern = (struct access_pattern){ loads, 1, .in_place = true };
        kernel_shape_memory(&measurement.kernel);
        add(plan, measurement);
    }
}

static void add_mixed(struct measurement_plan *plan, struct measurement measurement)
{
    const struct benchmark_config *config = plan->config;
    const double *ends = config->intensities.ends;
    uint32_t count = config->intensity_count;

    measurement.kernel.interleaving = config->interleaving;
    for (; measurement.kernel.operation < OP_FMA_ADD; measurement.kernel.operation++) {
        if (!has_operation(plan, &measurement, measurement.kernel.operation))
            continue;
        for (measurement.index = 0; measurement.index < count; measurement.index++) {
            measurement.intensity =
                ends[0] * pow(ends[1] / ends[0], measurement.index / (count > 1 ? count - 1.0 : 1));
            kernel_shape_mixed(&measurement.kernel, measurement.intensity);
            add(plan, measurement);
        }
    }
}

static void add_levels(struct measurement_plan *plan, struct measurement measurement)
{
    const struct benchmark_config *config = plan->config;

    for (size_t i = 0; i < config->levels.count; i++) {
        enum roof_level level = config->levels.items[i];
        uint64_t bytes = i < config->sizes.count ? config->sizes.items[i] : 0;

        measurement.size_is_auto = bytes == 0;
        if (measurement.size_is_auto)
            bytes = size_for_level(plan->topology, level, measurement.threads, plan->memory_bytes);
        for (size_t j = 0; j < config->patterns.count; j++) {
            measurement.kernel.pattern = config->patterns.items[j];
            give_data(plan, &measurement, level, bytes);
            if (config->test == TEST_MIXED) {
                add_mixed(plan, measurement);
            } else {
                add(plan, measurement);
                add_in_place(plan, measurement);
            }
        }
    }
}

static void add_sweep(struct measurement_plan *plan, struct measurement measurement)
{
    measurement.is_sweep = true;
    measurement.kernel.pattern = plan->config->patterns.items[0];
    for (; measurement.index < SWEEP_SIZES; measurement.index++) {
        uint64_t bytes = size_for_sweep(plan->topology, measurement.index, measurement.threads,
                                        plan->memory_bytes);

        give_data(plan, &measurement, level_holding(plan->topology, bytes, measurement.threads),
                  bytes);
        add(plan, measurement);
    }
}

static void add_roof(struct measurement_plan *plan, struct measurement measurement)
{
    enum benchmark_test test = plan->config->test;

    if (!patterns_for(&measurement.kernel)->load)
        return;
    if (test == TEST_ROOFLINE || test == TEST_ARITHMETIC)
        add_arithmetic(plan, measurement);
    if (test == TEST_SWEEP)
        add_sweep(plan, measurement);
    else if (test != TEST_ARITHMETIC)
        add_levels(plan, measurement);
}

static void name_what_is_lacking(const struct benchmark_config *config, const struct kernel *kernel)
{
    const char *isa = isa_names[kernel->isa], *type = data_type_names[kernel->type];

    if (!patterns_for(kernel)->load) {
        log_warning("skipping %s %s: the ISA has no arithmetic on that type", isa, type);
        return;
    }
    if (config->test == TEST_MEMORY || config->test == TEST_SWEEP)
        return;
    for (enum operation operation = 0; operation < OP_FMA_ADD; operation++) {
        if (set_has(config->operations, operation) && !patterns_for(kernel)->operations[operation])
            log_warning("skipping %s %s %s: the ISA has no such instruction", isa, type,
                        operation_names[operation]);
    }
}

static void add_team(struct measurement_plan *plan, const struct family_patterns *family,
                     size_t team)
{
    const struct benchmark_config *config = plan->config;
    struct measurement measurement = { .threads = (uint32_t)config->threads.items[team],
                                       .kernel = { .vector = config->vector,
                                                   .interleaving = { 1, 1 } } };

    for (unsigned isa = ISA_COUNT; isa-- > 0;) {
        if (!patterns_of(isa) || patterns_of(isa)->family != family ||
            (config->isas && !set_has(config->isas, isa)))
            continue;
        measurement.kernel.isa = isa;
        for (measurement.kernel.type = 0; measurement.kernel.type < TYPE_COUNT;
             measurement.kernel.type++) {
            if (!set_has(config->types, measurement.kernel.type))
                continue;
            if (team == 0)
                name_what_is_lacking(config, &measurement.kernel);
            add_roof(plan, measurement);
        }
    }
}

static int check_memory(const struct measurement_plan *plan, const struct measurement *measurement)
{
    const struct topology *topology = plan->topology;
    uint64_t gap = plan->config->buffer_gap;

    if ((double)(measurement->size_bytes + gap) * measurement->threads >
        0.9 * (double)plan->memory_bytes) {
        report_error("%u x %s of data do not fit in the %s of memory that this process may use",
                     measurement->threads, size_format(measurement->size_bytes + gap).text,
                     size_format(plan->memory_bytes).text);
        log_hint("choose smaller --mem-test-sizes or a smaller --per-thread-buffer-gap");
        return -ENOMEM;
    }
    if (measurement->level == LEVEL_DRAM && measurement->size_is_auto &&
        level_holding(topology, measurement->size_bytes / 2, measurement->threads) != LEVEL_DRAM) {
        report_error("the %s of memory that this process may use is too little to leave the caches",
                     size_format(plan->memory_bytes).text);
        log_hint("raise the memory limit, or leave DRAM out of --mem-target");
        return -ENOMEM;
    }
    return 0;
}

int plan_measurements(const struct benchmark_config *config, const struct topology *topology,
                      const struct family_patterns *family, uint64_t memory_bytes,
                      struct measurements *measurements)
{
    struct measurement_plan plan = { config, topology, memory_bytes, measurements, false };
    bool is_cramped = false;

    for (size_t team = 0; team < config->threads.count; team++)
        add_team(&plan, family, team);
    if (plan.lacks_memory) {
        report_error("out of memory");
        return -ENOMEM;
    }
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        int result = check_memory(&plan, measurement);

        if (result)
            return result;
        is_cramped |= measurement->level == LEVEL_DRAM && measurement->size_is_auto &&
                      topology->cache_count && !measurement->exceeds_caches;
    }
    if (is_cramped)
        log_warning(
            "with only %s of memory, the caches hold a part of DRAM's data and raise its roof",
            size_format(memory_bytes).text);
    return 0;
}
