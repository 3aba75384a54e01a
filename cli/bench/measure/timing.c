#include "cli/bench/measure/timing.h"

#include <math.h>
#include <sys/param.h>

#include "common/base/clock.h"

/* A trial is shorter than a scheduler's time slice, so some escape a busy neighbour. */
#define TRIAL_SECONDS 1e-3
#define AGREEMENT 0.01
#define TIMER_STEP_SECONDS 1e-9

enum { TRIALS_PER_VISIT = 8, LEAST_VISITS = 8, GROWTH_MAX = 4096, CLOCK_BLOCKS = 1024 };

/* Eight bytes of lanes that hold 1. */
static const uint64_t ones[TYPE_COUNT] = {
    [TYPE_F32] = 0x3f8000003f800000,
    [TYPE_F64] = 0x3ff0000000000000,
    [TYPE_BF16] = 0x3f803f803f803f80,
    [TYPE_I8] = 0x0101010101010101,
    [TYPE_I16] = 0x0001000100010001,
    [TYPE_I32] = 0x0000000100000001,
    [TYPE_I64] = 1,
};

void timing_add_visit(struct measurement *measurement, double trial_s, double visit_s, double cap_s)
{
    struct timing *timing = &measurement->timing;
    double pass_s = trial_s / (double)timing->passes;

    timing->spent_s += visit_s;
    timing->trial_s = trial_s;
    if (trial_s < TRIAL_SECONDS / 2) {
        double growth = MIN(TRIAL_SECONDS / MAX(trial_s, TIMER_STEP_SECONDS), GROWTH_MAX);

        timing->passes = (uint64_t)ceil((double)timing->passes * growth);
        timing->trial_s = TRIAL_SECONDS;
        return;
    }
    size_t place = MIN(timing->visits, BEST_VISITS);
    for (; place > 0 && pass_s < timing->pass_s[place - 1]; place--) {
        if (place < BEST_VISITS)
            timing->pass_s[place] = timing->pass_s[place - 1];
    }
    if (place < BEST_VISITS)
        timing->pass_s[place] = pass_s;
    timing->visits++;
    timing->finished =
        timing->spent_s + visit_s > cap_s ||
        (timing->visits >= LEAST_VISITS && measurement_spread(measurement) <= AGREEMENT);
}

static int visit(struct runner *runner, struct measurement *measurement, double cap_s)
{
    struct timing *timing = &measurement->timing;
    double visit_s = MIN(TRIALS_PER_VISIT * TRIAL_SECONDS, cap_s / LEAST_VISITS);
    uint64_t start_ns = monotonic_ns(), trial_ns, clock_ns;

    timing->passes = MAX(timing->passes, 1);
    struct timing_request request = {
        .function = measurement->function,
        .ones = ones[measurement->kernel.type],
        .blocks = measurement->blocks,
        .passes = timing->passes,
        /* The measurement before may have left the caches colder than this one keeps them, or
           warmer. */
        .warm_ups = !measurement->exceeds_caches,
        .trials = timing->trial_s > 0 ? (uint64_t)MAX(visit_s / timing->trial_s, 1) : 1,
        .clock_blocks = CLOCK_BLOCKS,
    };
    measurement_place_streams(measurement, request.back);
    int result = runner_time(runner, &request, &trial_ns, &clock_ns);
    if (result)
        return result;
    if (clock_ns)
        timing->clock_hz =
            MAX(timing->clock_hz, CLOCK_BLOCKS * CLOCK_CYCLES_PER_BLOCK * 1e9 / (double)clock_ns);
    timing_add_visit(measurement, (double)trial_ns / 1e9, (double)(monotonic_ns() - start_ns) / 1e9,
                     cap_s);
    return 0;
}

static const struct measurement *earlier_twin(const struct measurements *measurements,
                                              const struct measurement *measurement)
{
    for (const struct measurement *other = measurements->items; other < measurement; other++) {
        if (measurement_is_twin(other, measurement))
            return other;
    }
    return NULL;
}

static int take_turn(struct runner *runner, const struct measurements *measurements,
                     struct measurement *measurement, double cap_s)
{
    const struct measurement *twin = earlier_twin(measurements, measurement);

    if (!twin)
        return visit(runner, measurement, cap_s);
    measurement->timing = twin->timing;
    return 0;
}

static bool are_finished(const struct measurements *measurements)
{
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (!measurement->timing.finished)
            return false;
    }
    return true;
}

int timing_run(struct runner *runner, struct measurements *measurements, double cap_s,
               void (*on_finish)(void))
{
    while (!are_finished(measurements)) {
        FOR_EACH_MEASUREMENT (measurement, measurements) {
            if (measurement->timing.finished)
                continue;
            int result = take_turn(runner, measurements, measurement, cap_s);
            if (result)
                return result;
            if (measurement->timing.finished && on_finish)
                on_finish();
        }
    }
    return 0;
}
