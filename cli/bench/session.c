#include "cli/bench/session.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/bench/machine/cpufreq.h"
#include "cli/bench/machine/memory_limit.h"
#include "cli/bench/measure/judge.h"
#include "cli/bench/measure/keep.h"
#include "cli/bench/measure/measure.h"
#include "cli/bench/measure/support.h"
#include "cli/bench/output/output.h"
#include "cli/bench/plan/plan.h"
#include "cli/bench/progress/progress.h"
#include "cli/bench/rates/measure_rates.h"
#include "cli/launch/workspace.h"
#include "cli/process/spawn.h"
#include "common/base/text.h"
#include "common/console/streams.h"
#include "common/machine/cpus.h"

struct session {
    struct benchmark_config *config;
    struct machine machine;
    struct topology topology;
    const struct family_patterns *family;
    char *workspace;
    struct program program;
    size_t isa_probes[ISA_COUNT];
    struct measurements measurements;
    uint64_t memory_bytes; /* that the data may fill */
    struct probes rate_probes;
    struct machine_rates rates;
    struct bench_results results;
};

static int read_topology_file(struct session *session)
{
    const struct benchmark_config *config = session->config;
    int result = topology_read(config->topology_file, config->interleaved_cpus, &session->topology,
                               &session->machine);

    /* With a simulator or for a dry run, the file may describe another machine. */
    if (result || config->simulator || config->dry_run)
        return result;
    return topology_restrict(&session->topology);
}

static int load_topology(struct session *session)
{
    int result = session->config->topology_file ? read_topology_file(session)
                                                : topology_detect(&session->topology);

    if (result)
        return result;
    result = topology_spread(&session->topology);
    topology_apply_quota(&session->topology, cpu_quota_read("").millicpus);
    return result;
}

static int find_target(struct session *session)
{
    const struct benchmark_config *config = session->config;

    session->workspace = workspace_create("benchmark");
    if (!session->workspace)
        return -EIO;
    session->program =
        (struct program){ .compiler = config->compiler, .folder = session->workspace };
    session->family = program_target(&session->program);
    if (!session->family)
        return -ENOEXEC;
    session->config->compiler = session->program.compiler;
    if (!session->program.is_foreign || config->simulator || config->dry_run)
        return 0;
    report_error("%s builds for %s, which this machine cannot run", config->compiler,
                 session->family->name);
    log_hint("add a simulator: --sim-cmd 'qemu-%s " BINARY_PLACEHOLDER "'",
             session->family->machines[0]);
    return -ENOEXEC;
}

static int require_measurements(const struct measurements *measurements)
{
    if (measurements->count)
        return 0;
    report_error("nothing is left to measure");
    log_hint("choose another --isa, --data-type or --instruction");
    return -ENOTSUP;
}

static int generate_rates(struct session *session)
{
    uint32_t levels = 1U << LEVEL_DRAM | ((1U << session->topology.cache_count) - 1);

    if (session->config->rates != RATES_YES)
        return 0;
    return probes_generate(&session->rate_probes, &session->program, session->family, levels);
}

static int generate(struct session *session)
{
    session->memory_bytes = memory_limit("");
    progress_stage("generating");
    if (session->topology.dram_bytes)
        session->memory_bytes = MIN(session->memory_bytes, session->topology.dram_bytes);
    int result = plan_measurements(session->config, &session->topology, session->family,
                                   session->memory_bytes, &session->measurements);
    if (result)
        return result;
    result = require_measurements(&session->measurements);
    if (result)
        return result;
    result = support_generate(&session->program, session->family, &session->measurements,
                              session->isa_probes);
    if (result)
        return result;
    result = generate_rates(session);
    if (result)
        return result;
    return program_write(&session->program);
}

static int measure_roofs(struct session *session, struct runner *runner)
{
    return measure_all(runner, session->config, &session->topology, &session->measurements);
}

static int measure_roofs_and_rates(struct session *session, struct runner *runner)
{
    const struct rate_session rate_session = {
        .runner = runner,
        .topology = &session->topology,
        .probes = &session->rate_probes,
        .memory_bytes = session->memory_bytes,
        .seconds_per_measurement = session->config->seconds_per_measurement,
    };
    int result = probes_keep_runnable(&session->rate_probes, &session->program, runner);

    if (result)
        return result;
    result = rates_begin(&rate_session);
    if (result)
        return result;
    result = measure_roofs(session, runner);
    if (result)
        return result;
    result = rates_finish(&rate_session, &session->rates);
    if (result == 0)
        session->results.rates = &session->rates;
    return result;
}

static int measure_at_frequency(struct session *session, struct runner *runner)
{
    const struct benchmark_config *config = session->config;
    const struct cpu *cpus = session->topology.cpus;
    struct cpufreq_hold hold = { 0 };
    uint32_t threads = 0;

    FOR_EACH_MEASUREMENT (measurement, &session->measurements)
        threads = MAX(threads, measurement->threads);
    if (config->set_frequency) {
        int result = cpufreq_hold("", cpus, threads, config->frequency_hz, &hold);

        if (result)
            return result;
    }
    progress_count(session->measurements.count + (config->rates == RATES_YES ? RATE_STEPS : 0));
    int result = config->rates == RATES_YES ? measure_roofs_and_rates(session, runner)
                                            : measure_roofs(session, runner);
    session->results.clock_limit_hz = cpufreq_most_hz("", cpus->number);
    cpufreq_release(&hold);
    return result;
}

static int probe_and_measure(struct session *session, struct runner *runner)
{
    int result = support_probe(runner, &session->program, session->config, session->isa_probes,
                               &session->measurements);

    if (result)
        return result;
    result = require_measurements(&session->measurements);
    if (result)
        return result;
    log_info("%zu measurements of at most %g s each; Ctrl-C keeps the finished ones",
             session->measurements.count, session->config->seconds_per_measurement);
    progress_stage("running");
    return measure_at_frequency(session, runner);
}

static int build_and_measure(struct session *session)
{
    struct runner runner = { 0 };

    progress_stage("compiling");
    int result = program_build(&session->program);
    if (result)
        return result;
    char *binary = text_format("%s/" PROGRAM_BINARY, session->workspace);
    if (!binary) {
        report_error("out of memory");
        return -ENOMEM;
    }
    result = runner_start(&runner, binary, session->config->simulator);
    if (result == 0)
        result = probe_and_measure(session, &runner);
    runner_stop(&runner);
    free(binary);
    return result;
}

/* What was finished is kept, however the measuring ended. */
static int write_results(struct session *session)
{
    const struct benchmark_config *config = session->config;

    keep_results(&session->measurements);
    if (session->measurements.count == 0)
        return 0;
    progress_stage("parsing");
    judge_measurements(&session->measurements);
    output_withhold_doubtful(&session->results, &session->measurements);
    if (config->frequency_hz > 0) {
        FOR_EACH_MEASUREMENT (measurement, &session->measurements) {
            measurement->timing.clock_hz = config->frequency_hz;
            measurement->timing.cycle_s[0] = 0; /* a given clock has no measured error */
        }
    }
    progress_stage("writing");
    int result = output_write(&session->results);
    output_warn_of_doubts(&session->results);
    return result;
}

/* Everything up to the program's source. */
static int prepare(struct session *session)
{
    int result = load_topology(session);

    if (result)
        return result;
    result = find_target(session);
    if (result)
        return result;
    result = plan_resolve(session->config, &session->topology, session->family);
    if (result)
        return result;
    return generate(session);
}

static int run(struct session *session)
{
    struct benchmark_config *config = session->config;

    progress_stage("initializing");
    machine_detect("", &session->machine);
    if (config->template_file)
        return topology_write_template(config->template_file, &session->machine);
    int result = prepare(session);
    if (result)
        return result;
    if (config->dry_run) {
        output_list_measurements(config, &session->topology, &session->measurements);
        return 0;
    }
    session->results = (struct bench_results){ .config = config,
                                               .machine = &session->machine,
                                               .topology = &session->topology,
                                               .measurements = &session->measurements };
    result = output_prepare(&session->results);
    if (result)
        return result;
    int measured = build_and_measure(session);
    int written = write_results(session);
    return measured ? measured : written;
}

int session_run(struct benchmark_config *config)
{
    struct session session = { .config = config };

    fill_closed_streams(0);
    interrupt_watch();
    int result = run(&session);
    if (interrupt_signal()) {
        keep_results(&session.measurements);
        report_error("interrupted after %zu measurements", session.measurements.count);
        result = -EINTR;
    }
    progress_end(result == 0);
    if (session.workspace && config->keep_artifacts)
        log_info("kept the temporary files in %s", session.workspace);
    else if (session.workspace)
        workspace_remove(session.workspace);
    output_free(&session.results);
    program_free(&session.program);
    free(session.measurements.items);
    free(session.rate_probes.items);
    free(session.topology.cpus);
    free(session.workspace);
    return result;
}
