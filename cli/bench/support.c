#include "cli/bench/support.h"

#include <inttypes.h>

#include "cli/bench/output/progress.h"

int support_generate(struct program *program, const struct family_patterns *family,
                     struct jobs *jobs, size_t probes[ISA_COUNT])
{
    char title[96];
    size_t clock;

    if (program_add(program, clock_assembly(family, CHAIN_OF_ADDS), "the clock, by adds", &clock) ||
        program_add(program, clock_assembly(family, CHAIN_OF_MULTIPLIES),
                    "the clock, by multiplies", &clock))
        return -1;
    for (struct job *job = jobs->items; job < jobs_end(jobs); job++) {
        const struct kernel *kernel = &job->kernel;
        const char *isa = isa_names[kernel->isa];

        snprintf(title, sizeof(title), "whether %s runs", isa);
        if (!probes[kernel->isa] &&
            program_add(program, probe_assembly(kernel->isa, kernel->vector), title,
                        &probes[kernel->isa]))
            return -1;
        snprintf(title, sizeof(title), "%s %s %s", isa, data_type_names[kernel->type],
                 job_title(job).text);
        if (program_add(program, kernel_assembly(kernel), title, &job->function))
            return -1;
    }
    return 0;
}

/* Sets `lacker` to who lacks the function's instructions, or to NULL if it runs. */
static int try_function(struct runner *runner, const struct program *program, size_t function,
                        const char **lacker, uint64_t *result)
{
    bool runs = false;

    *result = 0;
    if (!program->functions[function].is_rejected && runner_try(runner, function, &runs, result))
        return -1;
    *lacker = runs                                       ? NULL
              : program->functions[function].is_rejected ? "the compiler's assembler"
                                                         : "the CPU";
    return 0;
}

/* Sets `runs`, and if so `width` to the bytes of a vector, or 0 for a scalar ISA. */
static int probe_isa(struct runner *runner, const struct program *program,
                     const struct request *request, enum isa isa, size_t probe, uint32_t *width,
                     bool *runs)
{
    uint32_t grouping = patterns_of(isa)->groups_registers ? request->vector.grouping : 1;
    const char *lacker;
    uint64_t bytes;

    if (isa == ISA_ARM_SVE && request->vector.bytes &&
        runner_set_sve_length(runner, request->vector.bytes))
        return -1;
    if (try_function(runner, program, probe, &lacker, &bytes))
        return -1;
    *runs = !lacker;
    if (lacker && request->isas) {
        report_error("%s lacks %s", lacker, isa_names[isa]);
        log_hint("leave --isa out to measure every ISA that runs here");
        return -1;
    }
    if (lacker) {
        log_line(program->functions[probe].is_rejected ? LOG_CONFIGURATION : LOG_DEBUGGING, "",
                 "skipping %s: %s lacks it", isa_names[isa], lacker);
        return 0;
    }
    bool is_scalable = isa_vector_bytes(isa) == WIDTH_SET_BY_CPU;
    *width = is_scalable ? (uint32_t)bytes : (uint32_t)isa_vector_bytes(isa);
    if (is_scalable && request->vector.bytes && bytes != request->vector.bytes * grouping) {
        report_error("the CPU gives %s vectors of %" PRIu64 " bytes, not of %u", isa_names[isa],
                     bytes / grouping, request->vector.bytes);
        log_hint("leave --vector-length out to use the CPU's own");
        return -1;
    }
    return 0;
}

static void name_skipped(const struct job *job, const char *lacker,
                         uint32_t named[ISA_COUNT][TYPE_COUNT])
{
    const struct kernel *kernel = &job->kernel;
    unsigned subject = job_is_memory(job)                ? OP_COUNT
                       : kernel->operation == OP_FMA_ADD ? OP_FMA
                                                         : kernel->operation;

    if (!set_has(named[kernel->isa][kernel->type], subject))
        log_warning("skipping %s %s %s: %s lacks the instruction", isa_names[kernel->isa],
                    data_type_names[kernel->type], operation_names[subject] ?: "memory", lacker);
    named[kernel->isa][kernel->type] |= 1U << subject;
}

int support_probe(struct runner *runner, const struct program *program,
                  const struct request *request, const size_t probes[ISA_COUNT], struct jobs *jobs)
{
    uint32_t widths[ISA_COUNT] = { 0 }, named[ISA_COUNT][TYPE_COUNT] = { 0 };
    bool runs[ISA_COUNT] = { 0 };
    size_t kept = 0;

    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (probes[isa] &&
            probe_isa(runner, program, request, isa, probes[isa], &widths[isa], &runs[isa]))
            return -1;
    }
    for (struct job *job = jobs->items; job < jobs_end(jobs); job++) {
        const char *lacker;
        uint64_t result;

        if (!runs[job->kernel.isa])
            continue;
        if (try_function(runner, program, job->function, &lacker, &result))
            return -1;
        if (lacker) {
            name_skipped(job, lacker, named);
            continue;
        }
        job->operand_bytes = widths[job->kernel.isa] ?: data_type_bytes(job->kernel.type);
        job_fit_blocks(job, request->operations_per_pass);
        jobs->items[kept++] = *job;
    }
    jobs->count = kept;
    return 0;
}
