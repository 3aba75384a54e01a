#include "cli/bench/measure/measure.h"

#include <sys/param.h>

#include "cli/bench/measure/cache_curve.h"
#include "cli/bench/measure/judge.h"
#include "cli/bench/measure/timing.h"
#include "cli/bench/progress/progress.h"

/* Shares of --test-time: for the first round, and for each later one. */
#define FIRST_ROUND 0.4
#define LATER_ROUND 0.2

/* The measurements from `first` on that have its thread count and, if `by_isa`, its ISA. */
static struct measurements group_from(const struct measurements *measurements, size_t first,
                                      bool by_isa)
{
    struct measurements group = { &measurements->items[first], 0 };

    while (first + group.count < measurements->count &&
           group.items[group.count].threads == group.items->threads &&
           (!by_isa || group.items[group.count].kernel.isa == group.items->kernel.isa))
        group.count++;
    return group;
}

static void copy_from_twins(const struct measurements *team, struct measurements *batch)
{
    FOR_EACH_MEASUREMENT (measurement, batch) {
        for (const struct measurement *done = team->items;
             done < batch->items && !measurement->timing.finished; done++) {
            if (measurement_is_twin(done, measurement)) {
                measurement->timing = done->timing;
                progress_step();
            }
        }
    }
}

struct team_former {
    struct runner *runner;
    const struct benchmark_config *config;
    const struct topology *topology;
    const struct measurement *present; /* the first of the runner's team, or NULL */
};

static int form_team(struct team_former *former, const struct measurements *team)
{
    uint64_t bytes = 0, back[STREAM_COUNT];

    if (former->present == team->items)
        return 0;
    former->present = team->items;
    FOR_EACH_MEASUREMENT (measurement, team) {
        measurement_place_streams(measurement, back);
        bytes = MAX(bytes, back[0]);
    }
    return runner_form_team(former->runner, former->topology->cpus, team->items->threads, bytes,
                            former->config->buffer_gap, PAGES_HUGE);
}

static int take_first_round(struct team_former *former, struct measurements *team)
{
    double cap_s = FIRST_ROUND * former->config->seconds_per_measurement;
    int result = form_team(former, team);

    if (result)
        return result;
    /* A simulator's times say nothing about the caches of the machine that it runs on. */
    if (!former->topology->is_declared && !former->config->simulator) {
        result = cache_curve_fit_sizes(former->runner, former->topology, team, cap_s);
        if (result)
            return result;
    }
    /* An ISA at a time, so that an interrupted run has whole roofs to keep. */
    for (size_t first = 0; first < team->count;) {
        struct measurements batch = group_from(team, first, true);

        progress_describe(isa_names[batch.items->kernel.isa], batch.items->threads);
        copy_from_twins(team, &batch);
        result = timing_run(former->runner, &batch, cap_s, progress_step);
        if (result)
            return result;
        first += batch.count;
    }
    return 0;
}

static int take_later_round(struct team_former *former, struct measurements *team)
{
    bool has_suspects = false;

    FOR_EACH_MEASUREMENT (measurement, team) {
        if (measurement->is_suspect)
            timing_reopen(&measurement->timing);
        has_suspects |= measurement->is_suspect;
    }
    if (!has_suspects)
        return 0;
    int result = form_team(former, team);
    if (result)
        return result;
    progress_describe("checking", team->items->threads);
    return timing_run(former->runner, team, LATER_ROUND * former->config->seconds_per_measurement,
                      NULL);
}

static int take_round(struct team_former *former, struct measurements *measurements,
                      int (*measure_team)(struct team_former *former, struct measurements *team))
{
    for (size_t first = 0; first < measurements->count;) {
        struct measurements team = group_from(measurements, first, false);
        int result = measure_team(former, &team);

        if (result)
            return result;
        first += team.count;
    }
    return 0;
}

int measure_all(struct runner *runner, const struct benchmark_config *config,
                const struct topology *topology, struct measurements *measurements)
{
    struct team_former former = { runner, config, topology, NULL };
    int result = take_round(&former, measurements, take_first_round);

    /* A neighbour can slow all visits of a round alike, so at first nothing is above suspicion. */
    FOR_EACH_MEASUREMENT (measurement, measurements)
        measurement->is_suspect = true;
    for (int round = 0; result == 0 && round <= TIMING_REPEATS; round++) {
        result = take_round(&former, measurements, take_later_round);
        judge_measurements(measurements);
    }
    return result;
}
