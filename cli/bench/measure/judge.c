#include "cli/bench/measure/judge.h"

#include <math.h>
#include <stdio.h>

#include "cli/bench/measure/timing.h"
#include "common/base/text.h"

#define SUSPECT_SPREAD 0.05
/* A best visit far above the next ones is most often a quiet moment, and so the nearest to the
 * truth. Only a very wide gap says that the top has not been seen. */
#define DOUBTFUL_SPREAD 0.4

/* Shares of the rate that another measurement leads us to expect. Under the first, a measurement
 * gets more time. The others are lower than any known CPU is by design: AVX-512 can cost a quarter
 * of the clock or of the L1 bandwidth, and too many threads can slow a memory down a little. */
#define SUSPECT_SHARE 0.9
#define LEAST_SHARE_OF_NARROWER 0.65
#define LEAST_SHARE_OF_OTHER_TEAM 0.75
#define LEAST_SHARE_OF_OUTER_LEVEL 0.8
#define USUAL_GAIN_OF_INNER_LEVEL 1.5

/* For a thread. The widest cores start 10 instructions in a cycle, and the slowest need 4 cycles
 * for an add. */
#define MOST_INSTRUCTIONS_PER_CYCLE 12
#define LEAST_FLOPS_PER_CYCLE 0.1

static bool is_timed(const struct measurement *measurement)
{
    return measurement->timing.finished_rounds > 0;
}

/* Integer units and dividers follow no rule of width. */
static bool is_pipelined_float(const struct measurement *measurement)
{
    return measurement_is_arithmetic(measurement) && measurement->kernel.type <= TYPE_F64 &&
           measurement->kernel.operation != OP_DIV;
}

static void judge_alone(struct measurement *measurement)
{
    double instructions = measurement_per_cycle(measurement, measurement_instructions(measurement));
    double operations = measurement_per_cycle(measurement, measurement_operations(measurement));

    measurement->is_suspect = timing_spread(&measurement->timing) > SUSPECT_SPREAD;
    if (timing_doubt(&measurement->timing, DOUBTFUL_SPREAD, measurement->doubt))
        return;
    if (instructions > MOST_INSTRUCTIONS_PER_CYCLE)
        snprintf(measurement->doubt, DOUBT_SIZE, "no core runs %.3g instructions in a cycle",
                 instructions);
    else if (is_pipelined_float(measurement) && operations < LEAST_FLOPS_PER_CYCLE)
        snprintf(measurement->doubt, DOUBT_SIZE, "no core does as little as %.2g FLOPs in a cycle",
                 operations);
}

/* What one measurement says of the least rate of another. */
struct expectation {
    double rate; /* 0 if it says nothing */
    double least_share;
    double hoped_rate; /* what it could well be, if that is more than `rate` */
    char source[48];
};

static bool has_same_work(const struct measurement *a, const struct measurement *b)
{
    if (!measurement_is_memory(a) && !measurement_is_arithmetic(a))
        return false;
    return !a->is_sweep && a->kernel.operation == b->kernel.operation &&
           measurement_is_memory(a) == measurement_is_memory(b) &&
           access_pattern_equal(a->kernel.pattern, b->kernel.pattern);
}

static struct expectation expect_from_level(const struct measurement *inner,
                                            const struct measurement *outer)
{
    struct expectation expected = { .least_share = LEAST_SHARE_OF_OUTER_LEVEL };

    if (outer->level > inner->level) {
        expected.rate = measurement_rate(outer);
        expected.hoped_rate = USUAL_GAIN_OF_INNER_LEVEL * expected.rate;
        snprintf(expected.source, sizeof(expected.source), "%s", roof_level_names[outer->level]);
    }
    return expected;
}

static struct expectation expect_from_isa(const struct measurement *wide,
                                          const struct measurement *narrow)
{
    struct expectation expected = { .least_share = LEAST_SHARE_OF_NARROWER };

    if (narrow->operand_bytes < wide->operand_bytes &&
        (measurement_is_memory(wide) || is_pipelined_float(wide))) {
        expected.rate = measurement_rate(narrow);
        snprintf(expected.source, sizeof(expected.source), "the narrower %s",
                 isa_names[narrow->kernel.isa]);
    }
    return expected;
}

/* An instruction on f32 takes no longer than the same on f64. */
static struct expectation expect_from_type(const struct measurement *single,
                                           const struct measurement *other)
{
    struct expectation expected = { .least_share = LEAST_SHARE_OF_OTHER_TEAM,
                                    .source = "the same instructions on f64" };

    if (is_pipelined_float(single) && single->kernel.type == TYPE_F32 &&
        other->kernel.type == TYPE_F64)
        expected.rate = measurement_rate(other) * (single->operand_bytes > sizeof(float) ? 2 : 1);
    return expected;
}

/* A larger team is no slower. Where each core has the resource to itself, it is also no faster for
 * each of its threads, and it should gain from each. That it does not is no fault, though: a
 * virtual machine's cores may be threads of one. */
static struct expectation expect_from_team(const struct measurement *measurement,
                                           const struct measurement *other)
{
    struct expectation expected = { .least_share = LEAST_SHARE_OF_OTHER_TEAM };
    double in_proportion = measurement_rate(other) * measurement->threads / other->threads;

    if (other->threads < measurement->threads) {
        expected.rate = measurement_rate(other);
        expected.hoped_rate = measurement->level <= LEVEL_L2 ? in_proportion : 0;
        snprintf(expected.source, sizeof(expected.source), "%u thread%s", other->threads,
                 other->threads > 1 ? "s" : "");
    } else if (measurement->level == LEVEL_L1) {
        expected.rate = in_proportion;
        snprintf(expected.source, sizeof(expected.source), "its share of %u threads",
                 other->threads);
    }
    return expected;
}

/* Only two that differ in one thing can be compared. */
static struct expectation expect_from(const struct measurement *measurement,
                                      const struct measurement *other)
{
    bool other_level = measurement->level != other->level;
    bool other_isa = measurement->kernel.isa != other->kernel.isa;
    bool other_type = measurement->kernel.type != other->kernel.type;
    bool other_team = measurement->threads != other->threads;

    if (!has_same_work(measurement, other) ||
        other_level + other_isa + other_type + other_team != 1)
        return (struct expectation){ 0 };
    if (other_level)
        return expect_from_level(measurement, other);
    if (other_isa)
        return expect_from_isa(measurement, other);
    if (other_type)
        return expect_from_type(measurement, other);
    return expect_from_team(measurement, other);
}

/* A disturbance only takes speed away, so of two that contradict each other the slower is wrong. */
static void judge_beside(struct measurement *measurement, const struct measurement *other)
{
    const struct expectation expected = expect_from(measurement, other);
    double rate = measurement_rate(measurement);

    measurement->is_suspect |= rate < SUSPECT_SHARE * fmax(expected.rate, expected.hoped_rate);
    if (!*measurement->doubt && rate < expected.least_share * expected.rate)
        snprintf(measurement->doubt, DOUBT_SIZE, "it is %.0f%% slower than %s",
                 100 * (1 - rate / expected.rate), expected.source);
}

/* Twins have one timing, so they stand and fall together. */
static void share_with_twins(struct measurements *measurements, const struct measurement *judged)
{
    FOR_EACH_MEASUREMENT (twin, measurements) {
        if (twin == judged || !is_timed(twin) || !measurement_is_twin(twin, judged))
            continue;
        twin->is_suspect = true;
        if (!*twin->doubt)
            text_copy(twin->doubt, DOUBT_SIZE, judged->doubt);
    }
}

/* A short round can slip between the turns of other work, which still shares the caches and cores.
 */
static bool machine_was_busy(const struct measurements *measurements)
{
    size_t timed = 0, disturbed = 0;

    FOR_EACH_MEASUREMENT (measurement, measurements) {
        timed += is_timed(measurement);
        disturbed += is_timed(measurement) && measurement->timing.lost_share > DOUBTFUL_LOST_SHARE;
    }
    return 3 * disturbed > timed;
}

void judge_measurements(struct measurements *measurements)
{
    bool was_busy = machine_was_busy(measurements);

    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (!is_timed(measurement))
            continue;
        judge_alone(measurement);
        FOR_EACH_MEASUREMENT (other, measurements) {
            if (is_timed(other))
                judge_beside(measurement, other);
        }
        if (was_busy && !*measurement->doubt)
            text_copy(measurement->doubt, DOUBT_SIZE,
                      "other work kept taking the benchmark's CPUs");
        measurement->is_suspect |= *measurement->doubt != '\0';
    }
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (measurement->is_suspect)
            share_with_twins(measurements, measurement);
    }
}
