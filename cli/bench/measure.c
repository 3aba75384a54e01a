#include "cli/bench/measure.h"

#include <sys/param.h>

#include "cli/bench/output/progress.h"
#include "cli/bench/sampler.h"
#include "cli/bench/sizes.h"

/* Narrow operands leave all caches equally fast, so only a clear inversion counts. */
#define OUT_OF_ORDER 1.1
#define SEPARATE_PIPES 1.05

/* The jobs from `first` on that have its thread count and, if `by_isa`, its ISA. */
static struct jobs group_from(const struct jobs *jobs, size_t first, bool by_isa)
{
    struct jobs group = { &jobs->items[first], 0 };

    while (first + group.count < jobs->count &&
           group.items[group.count].threads == group.items->threads &&
           (!by_isa || group.items[group.count].kernel.isa == group.items->kernel.isa))
        group.count++;
    return group;
}

static void copy_from_twins(const struct jobs *team, struct jobs *batch)
{
    for (struct job *job = batch->items; job < jobs_end(batch); job++) {
        for (const struct job *done = team->items; done < batch->items && !job->timing.finished;
             done++) {
            if (job_is_twin(done, job)) {
                job->timing = done->timing;
                progress_step();
            }
        }
    }
}

static int measure_team(struct runner *runner, const struct request *request,
                        const struct topology *topology, struct jobs *team)
{
    uint64_t bytes = 0, back[STREAM_COUNT];

    for (struct job *job = team->items; job < jobs_end(team); job++) {
        job_place_streams(job, back);
        bytes = MAX(bytes, back[0]);
    }
    if (runner_form_team(runner, topology->cpus, team->items->threads, bytes, request->buffer_gap))
        return -1;
    /* A simulator's times say nothing about the caches of the machine that it runs on. */
    if (!topology->is_declared && !request->simulator &&
        sizes_check_against_curve(runner, topology, team, request->seconds_per_measurement))
        return -1;
    /* An ISA at a time, so that an interrupted run has whole roofs to keep. */
    for (size_t first = 0; first < team->count;) {
        struct jobs batch = group_from(team, first, true);

        progress_describe(isa_names[batch.items->kernel.isa], batch.items->threads);
        copy_from_twins(team, &batch);
        if (sampler_run(runner, &batch, request->seconds_per_measurement, progress_step))
            return -1;
        first += batch.count;
    }
    return 0;
}

int measure_jobs(struct runner *runner, const struct request *request,
                 const struct topology *topology, struct jobs *jobs)
{
    progress_count(jobs->count);
    for (size_t first = 0; first < jobs->count;) {
        struct jobs team = group_from(jobs, first, false);

        if (measure_team(runner, request, topology, &team))
            return -1;
        first += team.count;
    }
    return 0;
}

void measure_keep_results(struct jobs *jobs)
{
    size_t kept = 0;

    for (struct job *job = jobs->items; job < jobs_end(jobs); job++) {
        if (!job->timing.finished)
            continue;
        if (job->kernel.operation == OP_FMA_ADD) {
            /* It is planned right after its FMA. */
            const struct job *fma = kept ? &jobs->items[kept - 1] : job;

            if (!job_shares_roof(fma, job) || fma->kernel.operation != OP_FMA ||
                job_rate(job) < SEPARATE_PIPES * job_rate(fma))
                continue;
        }
        jobs->items[kept++] = *job;
    }
    jobs->count = kept;
}

static bool is_plain_level(const struct job *job)
{
    return job_is_memory(job) && !job->is_sweep && !job->kernel.pattern.in_place;
}

static bool passes_inner_level(const struct job *outer, const struct job *inner)
{
    return is_plain_level(outer) && is_plain_level(inner) && job_shares_roof(outer, inner) &&
           access_pattern_equal(outer->kernel.pattern, inner->kernel.pattern) &&
           outer->level > inner->level && job_rate(outer) > OUT_OF_ORDER * job_rate(inner);
}

static void warn_of_order(const struct jobs *jobs)
{
    for (struct job *outer = jobs->items; outer < jobs_end(jobs); outer++) {
        for (struct job *inner = jobs->items; inner < jobs_end(jobs); inner++) {
            if (!passes_inner_level(outer, inner))
                continue;
            log_warning("the levels are out of order: %s gave %.1f GB/s and %s only %.1f (%s %s, "
                        "%u thread%s)",
                        job_title(outer).text, job_rate(outer) / 1e9, job_title(inner).text,
                        job_rate(inner) / 1e9, isa_names[outer->kernel.isa],
                        data_type_names[outer->kernel.type], outer->threads,
                        outer->threads > 1 ? "s" : "");
            log_hint(
                "-t memory_sweep shows where each level ends; --mem-test-sizes sets the sizes");
            return;
        }
    }
}

void measure_warn_of_doubts(const struct jobs *jobs, double seconds_per_measurement)
{
    size_t noisy = 0;
    double worst = 0;

    for (struct job *job = jobs->items; job < jobs_end(jobs); job++) {
        if (job_is_noisy(job)) {
            noisy++;
            worst = MAX(worst, job_spread(job));
        }
    }
    warn_of_order(jobs);
    if (noisy) {
        log_warning("the machine was noisy: the best samples of %zu of %zu measurements differ by "
                    "%.0f%% to %.0f%%, so those (marked ?) may be low",
                    noisy, jobs->count, 100 * NOISY_SPREAD, 100 * worst);
        log_hint("measure on an idle machine, or allow more time: --test-time %g",
                 4 * seconds_per_measurement);
    }
}
