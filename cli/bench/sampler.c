#include "cli/bench/sampler.h"

#include <math.h>
#include <sys/param.h>

#include "common/base/clock.h"

/* A sample is shorter than a scheduler's time slice, so some escape a busy neighbour. */
#define SAMPLE_SECONDS 1e-3
#define AGREEMENT 0.01
#define TIMER_STEP_SECONDS 1e-9

enum { SAMPLES_PER_VISIT = 8, LEAST_VISITS = 8, GROWTH_MAX = 4096, CLOCK_BLOCKS = 1024 };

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

void sampler_add_visit(struct job *job, double sample_s, double visit_s, double cap_s)
{
    struct timing *timing = &job->timing;
    double pass_s = sample_s / (double)timing->passes;

    timing->spent_s += visit_s;
    timing->sample_s = sample_s;
    if (sample_s < SAMPLE_SECONDS / 2) {
        double growth = MIN(SAMPLE_SECONDS / MAX(sample_s, TIMER_STEP_SECONDS), GROWTH_MAX);

        timing->passes = (uint64_t)ceil((double)timing->passes * growth);
        timing->sample_s = SAMPLE_SECONDS;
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
    timing->finished = timing->spent_s + visit_s > cap_s ||
                       (timing->visits >= LEAST_VISITS && job_spread(job) <= AGREEMENT);
}

static int visit(struct runner *runner, struct job *job, double cap_s)
{
    struct timing *timing = &job->timing;
    double visit_s = MIN(SAMPLES_PER_VISIT * SAMPLE_SECONDS, cap_s / LEAST_VISITS);
    uint64_t start_ns = monotonic_ns(), sample_ns, clock_ns;

    timing->passes = MAX(timing->passes, 1);
    struct timing_request request = {
        .function = job->function,
        .ones = ones[job->kernel.type],
        .blocks = job->blocks,
        .passes = timing->passes,
        /* The job before may have left the caches colder than this one keeps them, or warmer. */
        .warm_ups = !job->exceeds_caches,
        .samples = timing->sample_s > 0 ? (uint64_t)MAX(visit_s / timing->sample_s, 1) : 1,
        .clock_blocks = CLOCK_BLOCKS,
    };
    job_place_streams(job, request.back);
    if (runner_time(runner, &request, &sample_ns, &clock_ns))
        return -1;
    if (clock_ns)
        timing->clock_hz =
            MAX(timing->clock_hz, CLOCK_BLOCKS * CLOCK_CYCLES_PER_BLOCK * 1e9 / (double)clock_ns);
    sampler_add_visit(job, (double)sample_ns / 1e9, (double)(monotonic_ns() - start_ns) / 1e9,
                      cap_s);
    return 0;
}

static const struct job *earlier_twin(const struct jobs *jobs, const struct job *job)
{
    for (const struct job *other = jobs->items; other < job; other++) {
        if (job_is_twin(other, job))
            return other;
    }
    return NULL;
}

int sampler_run(struct runner *runner, struct jobs *jobs, double cap_s, void (*on_finish)(void))
{
    for (bool is_done = false; !is_done;) {
        is_done = true;
        for (struct job *job = jobs->items; job < jobs_end(jobs); job++) {
            if (job->timing.finished)
                continue;
            const struct job *twin = earlier_twin(jobs, job);
            if (twin)
                job->timing = twin->timing;
            else if (visit(runner, job, cap_s))
                return -1;
            if (job->timing.finished && on_finish)
                on_finish();
            is_done &= job->timing.finished;
        }
    }
    return 0;
}
