#include "cli/bench/session.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/bench/machine/cpufreq.h"
#include "cli/bench/machine/memory_limit.h"
#include "cli/bench/measure.h"
#include "cli/bench/output/output.h"
#include "cli/bench/output/progress.h"
#include "cli/bench/plan.h"
#include "cli/bench/process/spawn.h"
#include "cli/bench/support.h"
#include "cli/launch/workspace.h"
#include "common/base/text.h"
#include "common/console/streams.h"

enum { EXIT_SIGNAL_BASE = 128 };

struct session {
    struct request *request;
    struct machine machine;
    struct topology topology;
    const struct family_patterns *family;
    char *workspace;
    struct program program;
    size_t probes[ISA_COUNT];
    struct jobs jobs;
    struct results results;
};

static int load_topology(struct session *session)
{
    const struct request *request = session->request;
    struct topology *topology = &session->topology;

    if (!request->topology_file)
        return topology_detect(topology) ?: topology_spread(topology);
    if (topology_read(request->topology_file, request->interleaved_cpus, topology,
                      &session->machine))
        return -1;
    /* With a simulator or for a dry run, the file may describe another machine. */
    if (!request->simulator && !request->dry_run && topology_restrict(topology))
        return -1;
    return topology_spread(topology);
}

static int find_target(struct session *session)
{
    const struct request *request = session->request;

    session->workspace = workspace_create("benchmark");
    session->program =
        (struct program){ .compiler = request->compiler, .folder = session->workspace };
    if (!session->workspace || !(session->family = program_target(&session->program)))
        return -1;
    if (!session->program.is_foreign || request->simulator || request->dry_run)
        return 0;
    report_error("%s builds for %s, which this machine cannot run", request->compiler,
                 session->family->name);
    log_hint("add a simulator: --sim-cmd 'qemu-%s " BINARY_MARK "'", session->family->machines[0]);
    return -1;
}

static int require_jobs(const struct jobs *jobs)
{
    if (jobs->count)
        return 0;
    report_error("nothing is left to measure");
    log_hint("choose another --isa, --data-type or --instruction");
    return -1;
}

static int generate(struct session *session)
{
    uint64_t memory_bytes = memory_limit("");

    progress_stage("generating");
    if (session->topology.dram_bytes)
        memory_bytes = MIN(memory_bytes, session->topology.dram_bytes);
    if (plan_jobs(session->request, &session->topology, session->family, memory_bytes,
                  &session->jobs) ||
        require_jobs(&session->jobs) ||
        support_generate(&session->program, session->family, &session->jobs, session->probes))
        return -1;
    return program_write(&session->program);
}

static int measure_at_frequency(struct session *session, struct runner *runner)
{
    const struct request *request = session->request;
    const struct cpu *cpus = session->topology.cpus;
    struct cpufreq_hold hold = { 0 };
    uint32_t threads = 0;

    for (struct job *job = session->jobs.items; job < jobs_end(&session->jobs); job++)
        threads = MAX(threads, job->threads);
    if (request->set_frequency && cpufreq_hold("", cpus, threads, request->frequency_hz, &hold))
        return -1;
    int result = measure_jobs(runner, request, &session->topology, &session->jobs);
    session->results.clock_limit_hz = cpufreq_most_hz("", cpus->number);
    cpufreq_release(&hold);
    return result;
}

static int build_and_measure(struct session *session)
{
    char *binary = text_format("%s/" PROGRAM_BINARY, session->workspace);
    struct runner runner = { 0 };
    int result = -1;

    progress_stage("compiling");
    if (binary && program_build(&session->program) == 0 &&
        runner_start(&runner, binary, session->request->simulator) == 0 &&
        support_probe(&runner, &session->program, session->request, session->probes,
                      &session->jobs) == 0 &&
        require_jobs(&session->jobs) == 0) {
        log_info("%zu measurements of at most %g s each; Ctrl-C keeps the finished ones",
                 session->jobs.count, session->request->seconds_per_measurement);
        progress_stage("running");
        result = measure_at_frequency(session, &runner);
    }
    runner_stop(&runner);
    free(binary);
    return result;
}

/* What was finished is kept, however the measuring ended. */
static int report(struct session *session)
{
    const struct request *request = session->request;

    measure_keep_results(&session->jobs);
    if (session->jobs.count == 0)
        return 0;
    progress_stage("parsing");
    if (request->frequency_hz > 0) {
        for (struct job *job = session->jobs.items; job < jobs_end(&session->jobs); job++)
            job->timing.clock_hz = request->frequency_hz;
    }
    progress_stage("writing");
    int result = output_write(&session->results);
    measure_warn_of_doubts(&session->jobs, request->seconds_per_measurement);
    return result;
}

static int run(struct session *session)
{
    struct request *request = session->request;

    progress_stage("initializing");
    machine_detect("", &session->machine);
    if (request->template_file)
        return topology_write_template(request->template_file, &session->machine);
    if (load_topology(session) || find_target(session) ||
        plan_resolve(request, &session->topology, session->family) || generate(session))
        return -1;
    if (request->dry_run) {
        output_list_jobs(request, &session->topology, &session->jobs);
        return 0;
    }
    session->results = (struct results){ .request = request,
                                         .machine = &session->machine,
                                         .cpus = session->topology.cpus,
                                         .jobs = &session->jobs };
    if (output_prepare(&session->results))
        return -1;
    int result = build_and_measure(session);
    return report(session) ?: result;
}

int session_run(struct request *request)
{
    struct session session = { .request = request };

    fill_closed_streams(0);
    interrupt_watch();
    int status = run(&session) ? EXIT_FAILURE : EXIT_SUCCESS;
    if (interrupt_signal()) {
        measure_keep_results(&session.jobs);
        report_error("interrupted after %zu measurements", session.jobs.count);
        status = EXIT_SIGNAL_BASE + interrupt_signal();
    }
    progress_end(status == EXIT_SUCCESS);
    if (session.workspace && request->keep_artifacts)
        log_info("kept the temporary files in %s", session.workspace);
    else if (session.workspace)
        workspace_remove(session.workspace);
    output_free(&session.results);
    program_free(&session.program);
    free(session.jobs.items);
    free(session.topology.cpus);
    free(session.workspace);
    return status;
}
