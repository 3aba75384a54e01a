#include "cli/bench/measure/timing.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"

/* A neighbour on the same core leaves gaps that only short trials fit in. A large team needs longer
 * ones, as its threads do not start at quite the same time. */
#define TRIAL_SECONDS 125e-6
#define TRIAL_SECONDS_PER_THREAD 8e-6
#define VISIT_SECONDS 4e-3
#define AGREEMENT 0.01
#define TIMER_STEP_SECONDS 1e-9
/* Visits that took this long together have seen as much of the machine as LEAST_VISITS do. */
#define ENOUGH_SECONDS 0.03

enum { LEAST_VISITS = 8, GROWTH_MAX = 4096, CLOCK_BLOCKS = 1024, PAUSE_NS = 1000000 };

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

/* `times` has the least KEPT_VISITS of `count` earlier ones. */
static void insert_in_order(double times[KEPT_VISITS], size_t count, double seconds)
{
    size_t place = MIN(count, KEPT_VISITS);

    for (; place > 0 && seconds < times[place - 1]; place--) {
        if (place < KEPT_VISITS)
            times[place] = times[place - 1];
    }
    if (place < KEPT_VISITS)
        times[place] = seconds;
}

static void finish_round(struct timing *timing)
{
    double lost_share = MIN(timing->round.lost_s / timing->round.spent_s, 1);

    if (timing->finished_rounds++ == 0 || lost_share < timing->lost_share)
        timing->lost_share = lost_share;
    timing->finished = true;
}

void timing_add_visit(struct timing *timing, struct visit visit, struct timing_limits limits)
{
    timing->round.spent_s += visit.spent_s;
    timing->round.lost_s += visit.lost_s;
    timing->trial_s = visit.trial_s;
    if (visit.trial_s < limits.trial_s / 2) {
        double growth = MIN(limits.trial_s / MAX(visit.trial_s, TIMER_STEP_SECONDS), GROWTH_MAX);

        timing->passes = (uint64_t)ceil((double)timing->passes * growth);
        timing->trial_s = limits.trial_s;
        return;
    }
    insert_in_order(timing->pass_s, timing->visits, visit.trial_s / (double)timing->passes);
    insert_in_order(timing->cycle_s, timing->visits, visit.clock_hz > 0 ? 1 / visit.clock_hz : 0);
    timing->visits++;
    timing->round.visits++;
    timing->spent_s += visit.spent_s;
    timing->clock_hz = MAX(timing->clock_hz, visit.clock_hz);
    if (timing->round.spent_s + visit.spent_s > limits.cap_s ||
        (timing->round.visits >= LEAST_VISITS && timing_spread(timing) <= AGREEMENT))
        finish_round(timing);
}

void timing_reopen(struct timing *timing)
{
    memset(&timing->round, 0, sizeof(timing->round));
    timing->finished = false;
}

bool timing_doubt(const struct timing *timing, double most_spread, char doubt[DOUBT_SIZE])
{
    bool has_few_visits = timing->visits < BEST_VISITS ||
                          (timing->visits < LEAST_VISITS && timing->spent_s < ENOUGH_SECONDS);

    *doubt = '\0';
    if (timing->lost_share > DOUBTFUL_LOST_SHARE)
        snprintf(doubt, DOUBT_SIZE, "the benchmark was off its CPU for %.0f%% of the time",
                 100 * timing->lost_share);
    else if (has_few_visits)
        snprintf(doubt, DOUBT_SIZE, "it was timed only %u time%s", timing->visits,
                 timing->visits == 1 ? "" : "s");
    else if (timing_spread(timing) > most_spread)
        snprintf(doubt, DOUBT_SIZE, "its best timings differ by %.0f%%",
                 100 * timing_spread(timing));
    return *doubt != '\0';
}

int timing_visit(struct runner *runner, struct timing_request request, struct timing *timing,
                 struct timing_limits limits)
{
    double visit_s = MIN(VISIT_SECONDS, limits.cap_s / LEAST_VISITS);
    uint64_t start_ns = monotonic_ns();
    struct timing_answer answer;

    timing->passes = MAX(timing->passes, 1);
    request.passes = timing->passes;
    request.trials = timing->trial_s > 0 ? (uint64_t)MAX(visit_s / timing->trial_s, 1) : 1;
    int result = runner_time(runner, &request, &answer);
    if (result)
        return result;
    double cycles = (double)request.clock_blocks * CLOCK_CYCLES_PER_BLOCK;
    const struct visit visit = {
        .trial_s = (double)answer.trial_ns / 1e9,
        .spent_s = (double)(monotonic_ns() - start_ns) / 1e9,
        .lost_s = (double)answer.lost_ns / 1e9,
        .clock_hz = answer.clock_ns ? 1e9 * cycles / (double)answer.clock_ns : 0,
    };
    timing_add_visit(timing, visit, limits);
    return 0;
}

static int visit_measurement(struct runner *runner, struct measurement *measurement, double cap_s)
{
    struct timing_request request = {
        .function = measurement->function,
        .ones = ones[measurement->kernel.type],
        .blocks = measurement->blocks,
        /* The measurement before may have left the caches colder than this one keeps them, or
           warmer. */
        .warm_ups = !measurement->exceeds_caches,
        .clock_blocks = CLOCK_BLOCKS,
    };
    double trial_s = TRIAL_SECONDS + TRIAL_SECONDS_PER_THREAD * measurement->threads;

    /* A pass over DRAM's data takes so long that a round would have few visits. */
    if (measurement->exceeds_caches && !measurement->kernel.pattern.in_place)
        cap_s *= 2;
    measurement_place_streams(measurement, request.back);
    return timing_visit(runner, request, &measurement->timing,
                        (struct timing_limits){ trial_s, cap_s });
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
        return visit_measurement(runner, measurement, cap_s);
    measurement->timing = twin->timing;
    return 0;
}

void timing_pause(void)
{
    nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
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
        timing_pause();
    }
    return 0;
}
