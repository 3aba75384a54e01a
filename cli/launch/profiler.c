#include "cli/launch/profiler.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/launch/child.h"
#include "cli/launch/environment.h"
#include "cli/launch/recovery.h"
#include "cli/launch/unhooked.h"
#include "cli/launch/workspace.h"
#include "cli/summary.h"
#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/results/folder.h"

/* How long a command gets to obey SIGTERM. */
#define GRACE_NS (3 * NS_PER_S)

struct profiler {
    const struct profile_plan *plan;
    char *results_dir, *workspace;
    struct child child;
    struct link link;
    struct run_request request;
    struct run_closing closing;
};

static void describe_run(struct profiler *profiler)
{
    const struct profile_plan *plan = profiler->plan;
    struct run_request *request = &profiler->request;
    time_t now = time(NULL);
    struct tm local;

    request->run_id = profiler->closing.run_id = random_id();
    request->app_name = (char *)plan->app_name;
    request->command = text_join((const char *const *)plan->command, " ");
    request->aggregation = plan->aggregation;
    request->machine_name = (char *)plan->machine_name;
    strftime(request->date, sizeof(request->date), "%FT%T", localtime_r(&now, &local));
    machine_detect("", &request->machine);
}

/* Opening a run twice is harmless. The collector's own folder becomes the results folder. */
static int open_run(struct profiler *profiler)
{
    struct message reply;

    if (link_ask(&profiler->link,
                 &(struct message){ .type = MESSAGE_OPEN_RUN, .request = profiler->request },
                 MESSAGE_RUN_OPENED, &reply))
        return -1;
    if (profiler->plan->output_dir && strcmp(reply.text, profiler->results_dir) != 0)
        log_warning("--output-dir is not used: the collector at %s stores results in %s",
                    profiler->link.endpoint, reply.text);
    free(profiler->results_dir);
    profiler->results_dir = strdup(reply.text);
    message_release(&reply);
    return profiler->results_dir ? 0 : -1;
}

static int set_up(struct profiler *profiler)
{
    const struct profile_plan *plan = profiler->plan;

    if (plan->output_dir || !plan->collector) {
        profiler->results_dir = results_prepare_root(plan->output_dir, "--output-dir");
        if (!profiler->results_dir)
            return -1;
    }
    if (child_prepare(&profiler->child))
        return -1;
    describe_run(profiler);
    profiler->workspace = workspace_create();
    if (!profiler->workspace ||
        link_open(&profiler->link, plan->collector, profiler->results_dir, profiler->workspace) ||
        environment_load_runtime(profiler->request.run_id, profiler->workspace))
        return -1;
    return open_run(profiler);
}

static void wait_for_command(struct profiler *profiler)
{
    uint64_t kill_at_ns = 0;

    while (!child_handle_event(&profiler->child, &profiler->closing.ending)) {
        if (profiler->link.backend_failure && !kill_at_ns) {
            child_signal_tree(&profiler->child, SIGTERM);
            kill_at_ns = monotonic_ns() + GRACE_NS;
        } else if (kill_at_ns && milliseconds_until(kill_at_ns) == 0) {
            child_signal_tree(&profiler->child, SIGKILL);
        }
        link_wait(&profiler->link, profiler->child.events, kill_at_ns ? 100 : -1);
    }
}

/* The ledgers hold all that the local processes measured, so they outlast a collector too. */
static int collect_ledgers(struct profiler *profiler)
{
    if (!link_is_alive(&profiler->link)) {
        log_warning("the collector at %s has gone; starting another", profiler->link.endpoint);
        link_close(&profiler->link);
        if (link_open(&profiler->link, NULL, profiler->results_dir, profiler->workspace))
            return -1;
    }
    return open_run(profiler) ?: recover_ledgers(&profiler->link, profiler->workspace);
}

/* Returns 0, or the status to exit with because the pass could not be run. */
static int run_pass(struct profiler *profiler, unsigned pass, const char *backend)
{
    if (environment_set_pass(pass, backend, profiler->link.endpoint))
        return EXIT_CARM_FAILED;
    int status = child_start(&profiler->child, profiler->plan->command);
    if (status)
        return status;
    wait_for_command(profiler);
    profiler->closing.ending.passes = pass + 1;
    if (collect_ledgers(profiler))
        return EXIT_CARM_FAILED;
    if (!profiler->link.backend_failure)
        return 0;
    log_error("%s", profiler->link.backend_failure);
    return EXIT_CARM_FAILED;
}

static bool native_pass_is_useful(struct profiler *profiler)
{
    struct message reply;

    if (profiler->closing.ending.exit_status != 0 || profiler->child.interrupted) {
        log_warning("--merge-runs: no second run, because the first did not end well");
        return false;
    }
    if (link_ask(
            &profiler->link,
            &(struct message){ .type = MESSAGE_ASK_PROGRESS, .run_id = profiler->request.run_id },
            MESSAGE_PROGRESS, &reply))
        return false;
    struct run_progress progress = reply.progress;
    message_release(&reply);
    if (progress.rows && !progress.counted_rows)
        log_info("--merge-runs: no second run, because the first was native already");
    return progress.counted_rows > 0;
}

static int run_passes(struct profiler *profiler)
{
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int failure = run_pass(profiler, PASS_COUNTED, profiler->plan->backend);

    if (failure || !profiler->plan->merge_runs || !native_pass_is_useful(profiler))
        return failure;
    log_info("running the command again, natively, for the times");
    if (input_start >= 0)
        lseek(STDIN_FILENO, input_start, SEEK_SET);
    return run_pass(profiler, PASS_TIMED, "clock");
}

static bool counting_inflated_times(const struct profiler *profiler,
                                    const struct run_report *report)
{
    const struct points *regions = &report->slowest_regions;

    for (size_t i = 0; i < regions->count; i++) {
        if (regions->items[i].quality & QUALITY_TIME_INFLATED)
            return profiler->closing.ending.passes == 1 && strcmp(report->backend, "dbi") == 0;
    }
    return false;
}

static int present(const struct profiler *profiler, const struct run_report *report)
{
    if (report->points.count) {
        log_info("backend %s: %s", report->backend, report->backend_reason);
        summary_print(report);
    }
    for (size_t i = 0; i < report->warnings.count; i++)
        log_warning("%s", report->warnings.items[i]);
    if (!report->points.count && !*report->failure && !profiler->closing.warnings.count)
        explain_missing_regions(profiler->plan->command, report->processes > 0);
    if (counting_inflated_times(profiler, report))
        log_info("--merge-runs takes the times from a second, native run");
    if (*report->path)
        log_info("stored in %s", report->path);
    if (!*report->failure)
        return profiler->closing.ending.exit_status;
    log_error("%s", report->failure);
    return EXIT_CARM_FAILED;
}

static int measure(struct profiler *profiler)
{
    struct timespec papi_output_before = stock_papi_output_time();
    int failure = run_passes(profiler);
    struct message reply;

    warn_of_stock_papi_output(papi_output_before, &profiler->closing.warnings);
    profiler->closing.discard =
        profiler->link.backend_failure || profiler->closing.ending.passes == 0;
    if (failure == EXIT_CARM_FAILED && !profiler->closing.discard)
        warnings_add(&profiler->closing.warnings, strdup("carm failed during the run"));
    if (link_ask(&profiler->link,
                 &(struct message){ .type = MESSAGE_CLOSE_RUN, .closing = profiler->closing },
                 MESSAGE_REPORT, &reply))
        return EXIT_CARM_FAILED;
    int status = profiler->closing.discard ? failure : present(profiler, &reply.report);
    message_release(&reply);
    return failure ? failure : status;
}

int profiler_run(const struct profile_plan *plan)
{
    struct profiler profiler = { .plan = plan };
    int status = set_up(&profiler) == 0 ? measure(&profiler) : EXIT_CARM_FAILED;

    link_close(&profiler.link);
    if (profiler.workspace && plan->keep_artifacts)
        log_info("kept the temporary files in %s", profiler.workspace);
    else if (profiler.workspace)
        workspace_remove(profiler.workspace);
    warnings_free(&profiler.closing.warnings);
    free(profiler.request.command);
    free(profiler.workspace);
    free(profiler.results_dir);
    return status;
}
