#include "cli/bench/measure/measure.h"

#include <sys/param.h>

#include "cli/bench/measure/cache_curve.h"
#include "cli/bench/measure/timing.h"
#include "cli/bench/progress/progress.h"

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

static int measure_team(struct runner *runner, const struct benchmark_config *config,
                        const struct topology *topology, struct measurements *team)
{
    uint64_t bytes = 0, back[STREAM_COUNT];

    FOR_EACH_MEASUREMENT (measurement, team) {
        measurement_place_streams(measurement, back);
        bytes = MAX(bytes, back[0]);
    }
    int result = runner_form_team(runner, topology->cpus, team->items->threads, bytes,
                                  config->buffer_gap, PAGES_HUGE);
    if (result)
        return result;
    /* A simulator's times say nothing about the caches of the machine that it runs on. */
    if (!topology->is_declared && !config->simulator) {
        result = cache_curve_fit_sizes(runner, topology, team, config->seconds_per_measurement);
        if (result)
            return result;
    }
    /* An ISA at a time, so that an interrupted run has whole roofs to keep. */
    for (size_t first = 0; first < team->count;) {
        struct measurements batch = group_from(team, first, true);

        progress_describe(isa_names[batch.items->kernel.isa], batch.items->threads);
        copy_from_twins(team, &batch);
        result = timing_run(runner, &batch, config->seconds_per_measurement, progress_step);
        if (result)
            return result;
        first += batch.count;
    }
    return 0;
}

int measure_all(struct runner *runner, const struct benchmark_config *config,
                const struct topology *topology, struct measurements *measurements)
{
    for (size_t first = 0; first < measurements->count;) {
        struct measurements team = group_from(measurements, first, false);
        int result = measure_team(runner, config, topology, &team);

        if (result)
            return result;
        first += team.count;
    }
    return 0;
}
