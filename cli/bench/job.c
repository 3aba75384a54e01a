#include "cli/bench/job.h"

#include <math.h>
#include <sys/param.h>

enum { STREAM_ALIGNMENT = 256 };

static uint64_t operations_per_block(const struct job *job)
{
    return (uint64_t)job->kernel.operation_count * operations_per_lane(job->kernel.operation) *
           (job->operand_bytes / data_type_bytes(job->kernel.type));
}

/* A block of FMAs has twice the operations of a block of adds. Counting in the larger ones gives
 * both the same number, without which carm-roofline does not export their roof. */
static uint64_t arithmetic_blocks(const struct job *job, uint64_t operations_per_pass)
{
    uint64_t step = operations_per_lane(job->kernel.operation) == 1 ? 2 : 1;
    uint64_t operations = step * operations_per_block(job);

    return step * MAX((operations_per_pass + operations / 2) / operations, 1);
}

void job_fit_blocks(struct job *job, uint64_t operations_per_pass)
{
    const struct kernel *kernel = &job->kernel;

    if (job_is_arithmetic(job)) {
        job->blocks = arithmetic_blocks(job, operations_per_pass);
        return;
    }
    uint64_t operands = kernel->pattern.in_place ? kernel->pattern.loads * kernel->pattern_count
                                                 : kernel_accesses(kernel);
    job->blocks = MAX(job->size_bytes / (operands * job->operand_bytes), 1);
}

void job_place_streams(const struct job *job, uint64_t back[STREAM_COUNT])
{
    const struct kernel *kernel = &job->kernel;
    uint64_t total = 0;

    if (kernel->layout == LAYOUT_SINGLE) {
        back[0] = back[1] = roundup(job_bytes(job), STREAM_ALIGNMENT);
        back[STORE_STREAM] = back[0] - kernel_stream(kernel, 0).accesses * job->operand_bytes;
        return;
    }
    for (unsigned i = STREAM_COUNT; i-- > 0;) {
        uint64_t bytes = job->blocks * kernel_stream(kernel, i).accesses * job->operand_bytes;

        if (i != STORE_STREAM || !kernel->pattern.in_place)
            total += roundup(bytes, STREAM_ALIGNMENT);
        /* Arithmetic reads its first values here, and needs room for one operand. */
        back[i] = MAX(total, roundup(job->operand_bytes, STREAM_ALIGNMENT));
    }
    if (kernel->pattern.in_place)
        back[STORE_STREAM] = back[kernel_stream(kernel, 1).accesses ? 1 : 0];
}

bool job_is_twin(const struct job *a, const struct job *b)
{
    return a->function == b->function && a->threads == b->threads && a->blocks == b->blocks &&
           a->kernel.pattern.in_place == b->kernel.pattern.in_place;
}

bool job_shares_roof(const struct job *a, const struct job *b)
{
    return a->kernel.isa == b->kernel.isa && a->kernel.type == b->kernel.type &&
           a->threads == b->threads;
}

bool job_shares_series(const struct job *a, const struct job *b)
{
    return job_shares_roof(a, b) && a->kernel.operation == b->kernel.operation &&
           a->level == b->level && access_pattern_equal(a->kernel.pattern, b->kernel.pattern);
}

double job_intensity(const struct job *job)
{
    return (double)job_operations(job) / (double)job_bytes(job);
}

uint64_t job_operations(const struct job *job)
{
    return job->blocks * operations_per_block(job);
}

uint64_t job_bytes(const struct job *job)
{
    return job->blocks * kernel_accesses(&job->kernel) * job->operand_bytes;
}

uint64_t job_instructions(const struct job *job)
{
    uint64_t per_operation = job->kernel.operation == OP_FMA_ADD ? 2 : 1;

    return job->blocks *
           (job->kernel.operation_count * per_operation + kernel_accesses(&job->kernel));
}

double job_rate(const struct job *job)
{
    return (double)(job_is_memory(job) ? job_bytes(job) : job_operations(job)) * job->threads /
           job->timing.pass_s[0];
}

double job_per_cycle(const struct job *job, uint64_t per_pass)
{
    double cycles = job->timing.pass_s[0] * job->timing.clock_hz;

    return cycles > 0 ? (double)per_pass / cycles : NAN;
}

double job_spread(const struct job *job)
{
    const struct timing *timing = &job->timing;

    if (timing->visits < 2)
        return NAN;
    return 1 - timing->pass_s[0] / timing->pass_s[MIN(timing->visits, BEST_VISITS) - 1];
}

struct job_title job_title(const struct job *job)
{
    const struct kernel *kernel = &job->kernel;
    const char *operation = job_is_memory(job) ? "" : operation_titles[kernel->operation];
    struct job_title title;

    if (job_is_arithmetic(job))
        snprintf(title.text, sizeof(title.text), "%s", operation);
    else
        snprintf(title.text, sizeof(title.text), "%s%s%s %u:%u%s", operation,
                 *operation ? " in " : "", roof_level_names[job->level], kernel->pattern.loads,
                 kernel->pattern.stores, kernel->pattern.in_place ? " in place" : "");
    return title;
}

struct roof_sample job_sample(const struct job *job)
{
    return (struct roof_sample){ .isa = job->kernel.isa,
                                 .type = job->kernel.type,
                                 .threads = job->threads,
                                 .is_memory = job_is_memory(job),
                                 .operation = job->kernel.operation,
                                 .level = job->level,
                                 .pattern = job->kernel.pattern,
                                 .rate = job_rate(job) };
}
