#include "cli/bench/plan/measurement.h"

#include <math.h>
#include <sys/param.h>

#include "common/base/text.h"

enum { STREAM_ALIGNMENT = 256 };

bool measurements_have_doubts(const struct measurements *measurements)
{
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (*measurement->doubt)
            return true;
    }
    return false;
}

static uint64_t operations_per_block(const struct measurement *measurement)
{
    return (uint64_t)measurement->kernel.operation_count *
           operations_per_lane(measurement->kernel.operation) *
           (measurement->operand_bytes / data_type_bytes(measurement->kernel.type));
}

/* A block of FMAs has twice the operations of a block of adds. Counting in the larger ones gives
 * both the same number, without which carm-roofline does not export their roof. */
static uint64_t arithmetic_blocks(const struct measurement *measurement,
                                  uint64_t operations_per_pass)
{
    uint64_t step = operations_per_lane(measurement->kernel.operation) == 1 ? 2 : 1;
    uint64_t operations = step * operations_per_block(measurement);

    return step * MAX((operations_per_pass + operations / 2) / operations, 1);
}

void measurement_fit_blocks(struct measurement *measurement, uint64_t operations_per_pass)
{
    const struct kernel *kernel = &measurement->kernel;

    if (measurement_is_arithmetic(measurement)) {
        measurement->blocks = arithmetic_blocks(measurement, operations_per_pass);
        return;
    }
    uint64_t operands = kernel->pattern.in_place ? kernel->pattern.loads * kernel->pattern_count
                                                 : kernel_accesses(kernel);
    measurement->blocks = MAX(measurement->size_bytes / (operands * measurement->operand_bytes), 1);
}

void measurement_place_streams(const struct measurement *measurement, uint64_t back[STREAM_COUNT])
{
    const struct kernel *kernel = &measurement->kernel;
    uint64_t total = 0;

    if (kernel->layout == LAYOUT_SINGLE) {
        back[0] = back[1] = roundup(measurement_bytes(measurement), STREAM_ALIGNMENT);
        back[STORE_STREAM] =
            back[0] - kernel_stream(kernel, 0).accesses * measurement->operand_bytes;
        return;
    }
    for (unsigned i = STREAM_COUNT; i-- > 0;) {
        uint64_t bytes =
            measurement->blocks * kernel_stream(kernel, i).accesses * measurement->operand_bytes;

        if (i != STORE_STREAM || !kernel->pattern.in_place)
            total += roundup(bytes, STREAM_ALIGNMENT);
        /* Arithmetic reads its first values here, and needs room for one operand. */
        back[i] = MAX(total, roundup(measurement->operand_bytes, STREAM_ALIGNMENT));
    }
    if (kernel->pattern.in_place)
        back[STORE_STREAM] = back[kernel_stream(kernel, 1).accesses ? 1 : 0];
}

bool measurement_is_twin(const struct measurement *a, const struct measurement *b)
{
    return a->function == b->function && a->threads == b->threads && a->blocks == b->blocks &&
           a->kernel.pattern.in_place == b->kernel.pattern.in_place;
}

bool measurement_shares_roof(const struct measurement *a, const struct measurement *b)
{
    return a->kernel.isa == b->kernel.isa && a->kernel.type == b->kernel.type &&
           a->threads == b->threads;
}

bool measurement_shares_series(const struct measurement *a, const struct measurement *b)
{
    return measurement_shares_roof(a, b) && a->kernel.operation == b->kernel.operation &&
           a->level == b->level && access_pattern_equal(a->kernel.pattern, b->kernel.pattern);
}

double measurement_intensity(const struct measurement *measurement)
{
    return (double)measurement_operations(measurement) / (double)measurement_bytes(measurement);
}

uint64_t measurement_operations(const struct measurement *measurement)
{
    return measurement->blocks * operations_per_block(measurement);
}

uint64_t measurement_bytes(const struct measurement *measurement)
{
    return measurement->blocks * kernel_accesses(&measurement->kernel) * measurement->operand_bytes;
}

uint64_t measurement_instructions(const struct measurement *measurement)
{
    uint64_t per_operation = measurement->kernel.operation == OP_FMA_ADD ? 2 : 1;

    return measurement->blocks * (measurement->kernel.operation_count * per_operation +
                                  kernel_accesses(&measurement->kernel));
}

uint64_t measurement_work(const struct measurement *measurement)
{
    if (measurement_is_memory(measurement))
        return measurement_bytes(measurement);
    return measurement_operations(measurement);
}

double measurement_rate(const struct measurement *measurement)
{
    return (double)measurement_work(measurement) * measurement->threads /
           measurement->timing.pass_s[0];
}

double measurement_per_cycle(const struct measurement *measurement, uint64_t per_pass)
{
    double cycles = measurement->timing.pass_s[0] * measurement->timing.clock_hz;

    return cycles > 0 ? (double)per_pass / cycles : NAN;
}

double timing_spread(const struct timing *timing)
{
    if (timing->visits < 2)
        return NAN;
    return 1 - timing->pass_s[0] / timing->pass_s[MIN(timing->visits, BEST_VISITS) - 1];
}

double timing_clock_error(const struct timing *timing)
{
    size_t last = MIN(timing->visits / 4, KEPT_VISITS - 1);

    return timing->cycle_s[0] > 0 ? 1 - timing->cycle_s[0] / timing->cycle_s[last] : NAN;
}

struct measurement_title measurement_title(const struct measurement *measurement)
{
    const struct kernel *kernel = &measurement->kernel;
    const char *operation =
        measurement_is_memory(measurement) ? "" : operation_titles[kernel->operation];
    struct measurement_title title;

    if (measurement_is_arithmetic(measurement))
        snprintf(title.text, sizeof(title.text), "%s", operation);
    else
        snprintf(title.text, sizeof(title.text), "%s%s%s %u:%u%s", operation,
                 *operation ? " in " : "", roof_level_names[measurement->level],
                 kernel->pattern.loads, kernel->pattern.stores,
                 kernel->pattern.in_place ? " in place" : "");
    return title;
}

struct measured_rate measurement_for_roof(const struct measurement *measurement)
{
    struct measured_rate rate = { .isa = measurement->kernel.isa,
                                  .type = measurement->kernel.type,
                                  .threads = measurement->threads,
                                  .is_memory = measurement_is_memory(measurement),
                                  .operation = measurement->kernel.operation,
                                  .level = measurement->level,
                                  .pattern = measurement->kernel.pattern,
                                  .rate = measurement_rate(measurement) };

    text_copy(rate.doubt, sizeof(rate.doubt), measurement->doubt);
    return rate;
}
