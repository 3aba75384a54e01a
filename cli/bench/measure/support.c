#include "cli/bench/measure/support.h"

#include <errno.h>
#include <inttypes.h>

#include "cli/bench/progress/progress.h"

static int add_kernel(struct program *program, struct measurement *measurement,
                      size_t probes[ISA_COUNT])
{
    const struct kernel *kernel = &measurement->kernel;
    const char *isa = isa_names[kernel->isa];
    char title[96];

    if (!probes[kernel->isa]) {
        snprintf(title, sizeof(title), "whether %s runs", isa);
        int result = program_add(program, probe_assembly(kernel->isa, kernel->vector), title,
                                 &probes[kernel->isa]);
        if (result)
            return result;
    }
    snprintf(title, sizeof(title), "%s %s %s", isa, data_type_names[kernel->type],
             measurement_title(measurement).text);
    return program_add(program, kernel_assembly(kernel), title, &measurement->function);
}

int support_generate(struct program *program, const struct family_patterns *family,
                     struct measurements *measurements, size_t probes[ISA_COUNT])
{
    size_t clock;
    int result =
        program_add(program, clock_assembly(family, CHAIN_OF_ADDS), "the clock, by adds", &clock);

    if (result)
        return result;
    result = program_add(program, clock_assembly(family, CHAIN_OF_MULTIPLIES),
                         "the clock, by multiplies", &clock);
    for (size_t i = 0; result == 0 && i < measurements->count; i++)
        result = add_kernel(program, &measurements->items[i], probes);
    return result;
}

/* Sets `lacker` to who lacks the function's instructions, or to NULL if it runs. */
static int try_function(struct runner *runner, const struct program *program, size_t function,
                        const char **lacker, uint64_t *returned)
{
    bool runs = false;

    *returned = 0;
    if (program->functions[function].is_rejected) {
        *lacker = "the compiler's assembler";
        return 0;
    }
    int result = runner_try(runner, function, &runs, returned);
    *lacker = runs ? NULL : "the CPU";
    return result;
}

/* Sets `runs`, and if so `width` to the bytes of a vector, or 0 for a scalar ISA. */
static int probe_isa(struct runner *runner, const struct program *program,
                     const struct benchmark_config *config, enum isa isa, size_t probe,
                     uint32_t *width, bool *runs)
{
    uint32_t grouping = patterns_of(isa)->groups_registers ? config->vector.grouping : 1;
    const char *lacker;
    uint64_t bytes;
    int result = 0;

    if (isa == ISA_ARM_SVE && config->vector.bytes)
        result = runner_set_sve_length(runner, config->vector.bytes);
    if (result)
        return result;
    result = try_function(runner, program, probe, &lacker, &bytes);
    if (result)
        return result;
    *runs = !lacker;
    if (lacker && config->isas) {
        report_error("%s lacks %s", lacker, isa_names[isa]);
        log_hint("leave --isa out to measure every ISA that runs here");
        return -ENOTSUP;
    }
    if (lacker) {
        log_line(program->functions[probe].is_rejected ? LOG_CONFIGURATION : LOG_DEBUGGING, "",
                 "skipping %s: %s lacks it", isa_names[isa], lacker);
        return 0;
    }
    bool is_scalable = isa_vector_bytes(isa) == WIDTH_SET_BY_CPU;
    *width = is_scalable ? (uint32_t)bytes : (uint32_t)isa_vector_bytes(isa);
    if (is_scalable && config->vector.bytes && bytes != config->vector.bytes * grouping) {
        report_error("the CPU gives %s vectors of %" PRIu64 " bytes, not of %u", isa_names[isa],
                     bytes / grouping, config->vector.bytes);
        log_hint("leave --vector-length out to use the CPU's own");
        return -ENOTSUP;
    }
    return 0;
}

/* Names each instruction of an ISA and type once. OP_COUNT stands for loads and stores. */
static void name_skipped(const struct measurement *measurement, const char *lacker,
                         uint32_t named[ISA_COUNT][TYPE_COUNT])
{
    const struct kernel *kernel = &measurement->kernel;
    enum operation operation = kernel->operation;

    if (measurement_is_memory(measurement))
        operation = OP_COUNT;
    else if (operation == OP_FMA_ADD)
        operation = OP_FMA;
    if (!set_has(named[kernel->isa][kernel->type], operation))
        log_warning("skipping %s %s %s: %s lacks the instruction", isa_names[kernel->isa],
                    data_type_names[kernel->type],
                    operation == OP_COUNT ? "memory" : operation_names[operation], lacker);
    named[kernel->isa][kernel->type] |= 1U << operation;
}

int support_probe(struct runner *runner, const struct program *program,
                  const struct benchmark_config *config, const size_t probes[ISA_COUNT],
                  struct measurements *measurements)
{
    uint32_t widths[ISA_COUNT] = { 0 }, named[ISA_COUNT][TYPE_COUNT] = { 0 };
    bool runs[ISA_COUNT] = { 0 };
    size_t kept = 0;

    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!probes[isa])
            continue;
        int result = probe_isa(runner, program, config, isa, probes[isa], &widths[isa], &runs[isa]);
        if (result)
            return result;
    }
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        const char *lacker;
        uint64_t returned;

        if (!runs[measurement->kernel.isa])
            continue;
        int result = try_function(runner, program, measurement->function, &lacker, &returned);
        if (result)
            return result;
        if (lacker) {
            name_skipped(measurement, lacker, named);
            continue;
        }
        measurement->operand_bytes =
            widths[measurement->kernel.isa] ?: data_type_bytes(measurement->kernel.type);
        measurement_fit_blocks(measurement, config->operations_per_pass);
        measurements->items[kept++] = *measurement;
    }
    measurements->count = kept;
    return 0;
}
