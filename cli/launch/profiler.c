#include "cli/launch/profiler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/launch/child.h"
#include "cli/launch/environment.h"
#include "cli/launch/launchers.h"
#include "cli/launch/own_journal.h"
#include "cli/launch/perf_command.h"
#include "cli/launch/recovery.h"
#include "cli/launch/room.h"
#include "cli/launch/unfinished.h"
#include "cli/launch/unhooked.h"
#include "cli/launch/workspace.h"
#include "cli/summary/summary.h"
#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/wire/endpoint.h"
#include "common/wire/environment.h"

/* How long a command gets to obey SIGTERM. */
#define GRACE_NS (3 * NS_PER_S)

enum { HEARTBEAT_MS = 1000 };

struct profiler {
    const struct profile_plan *plan;
    struct room room;
    char *workspace;
    struct child child;
    struct link link;
    struct perf_command perf;
    off_t input_start; /* of stdin, or -1 if it cannot be read again */
    struct run_request request;
    struct run_closing closing;
    bool is_left_for_import; /* the command has left no room for a collector */
};

static bool uses_perf(const struct profiler *profiler)
{
    return strcmp(profiler->plan->backend, "perf") == 0;
}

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
    request->metrics = plan->counters.metrics;
    request->machine_name = (char *)plan->machine_name;
    strftime(request->date, sizeof(request->date), "%FT%T", localtime_r(&now, &local));
    machine_detect("", &request->machine);
    request->launcher_pid = (uint32_t)getpid();
    gethostname(request->launcher_host, sizeof(request->launcher_host) - 1);
    if (!uses_perf(profiler) && launchers_appear_in(plan->command)) {
        const char *chosen = getenv(ENV_LISTEN);

        text_copy(request->listen, sizeof(request->listen),
                  chosen && *chosen ? chosen : TCP_SCHEME "*");
    }
}

/* Opening a run twice is harmless. A journal of carm's own has opened it already. */
static int open_run(struct profiler *profiler)
{
    struct message reply;

    if (profiler->link.own_journal)
        return 0;
    if (link_ask(&profiler->link,
                 &(struct message){ .type = MESSAGE_OPEN_RUN, .request = profiler->request },
                 MESSAGE_RUN_OPENED, &reply))
        return -1;
    message_release(&reply);
    return 0;
}

static int open_network(struct profiler *profiler)
{
    const char *listen = profiler->request.listen;
    struct tcp_endpoint parsed;

    if (!*listen)
        return 0;
    if (link_is_direct(&profiler->link)) {
        log_warning("%s is too low for a collector that listens, so other hosts can report only "
                    "through files in the results folder; raise that limit",
                    profiler->room.shortage);
        return 0;
    }
    if (endpoint_parse_tcp(listen, &parsed) || link_open_network(&profiler->link, listen))
        return -1;
    if (!*profiler->link.address.network)
        log_warning("the collector cannot listen at %s, so other hosts can report only through "
                    "files in the results folder; set " ENV_LISTEN " to another endpoint",
                    listen);
    return 0;
}

/* Under a tight limit, no collector of carm's own runs beside the command. */
static int open_link(struct profiler *profiler, const char *collector, const char *results_dir)
{
    const char *shortage = collector ? link_find_shortage() : NULL;

    if (shortage)
        log_warning("%s is too low to reach the collector at %s, so the result is stored from "
                    "here; raise that limit to use the collector",
                    shortage, collector);
    profiler->link.wants_direct = profiler->room.shortage != NULL;
    return link_open_for_results(&profiler->link, shortage ? NULL : collector, results_dir,
                                 profiler->workspace);
}

static int set_up(struct profiler *profiler)
{
    const struct profile_plan *plan = profiler->plan;

    profiler->workspace = workspace_create("profile");
    if (!profiler->workspace)
        return -1;
    if (child_prepare(&profiler->child, &profiler->room.users_limits) ||
        open_link(profiler, plan->collector,
                  plan->inspect ? profiler->workspace : plan->output_dir) ||
        open_network(profiler) ||
        environment_load_runtime(plan, uses_perf(profiler) ? 0 : profiler->request.run_id,
                                 profiler->workspace))
        return -1;
    if (profiler->link.private_collector.pid)
        unfinished_mention(profiler->link.address.results_dir);
    return open_run(profiler);
}

static void wait_for_command(struct profiler *profiler)
{
    uint64_t kill_at_ns = 0, heartbeat_ns = 0;

    while (!child_handle_event(&profiler->child, &profiler->closing.ending)) {
        if (profiler->link.backend_failure && !kill_at_ns) {
            child_signal_tree(&profiler->child, SIGTERM);
            kill_at_ns = monotonic_ns() + GRACE_NS;
        } else if (kill_at_ns && milliseconds_until(kill_at_ns) == 0) {
            child_signal_tree(&profiler->child, SIGKILL);
        }
        if (link_revive(&profiler->link, profiler->request.listen))
            open_run(profiler);
        if (milliseconds_until(heartbeat_ns) == 0) {
            link_tell(&profiler->link, &(struct message){ .type = MESSAGE_HEARTBEAT,
                                                          .run_id = profiler->request.run_id });
            heartbeat_ns = monotonic_ns() + HEARTBEAT_MS * NS_PER_MS;
        }
        long wait_ms = uses_perf(profiler) ? perf_command_poll(&profiler->perf, &profiler->link)
                                           : HEARTBEAT_MS;
        link_wait(&profiler->link, profiler->child.events,
                  kill_at_ns ? 100 : MIN(wait_ms, HEARTBEAT_MS));
    }
    if (uses_perf(profiler))
        perf_command_stop(&profiler->perf, profiler->closing.ending.signal);
}

/* A collector on another host may have had a results folder that this one lacks. */
static int replace_collector(struct profiler *profiler)
{
    struct link *link = &profiler->link;
    char *results_dir = link->address.results_dir;

    log_warning("the collector at %s has gone; starting another", link->endpoint);
    link->address.results_dir = NULL;
    link_close(link);
    int result = open_link(
        profiler, NULL, access(results_dir, W_OK) == 0 ? results_dir : profiler->plan->output_dir);
    free(results_dir);
    return result;
}

/* A new collector reads its predecessor's journal, and the ledgers hold all that the local
 * processes measured. */
static int collect_ledgers(struct profiler *profiler)
{
    link_revive(&profiler->link, profiler->request.listen);
    if (!link_is_alive(&profiler->link) && replace_collector(profiler))
        return -1;
    if (open_run(profiler) ||
        recover_ledgers(&profiler->link, profiler->workspace, profiler->request.run_id))
        return -1;
    return perf_command_deliver(&profiler->perf, &profiler->link);
}

/* A service keeps its own journal of the run, which is not carm's to write to. */
static int leave_for_import(struct profiler *profiler)
{
    const struct message closing = { .type = MESSAGE_CLOSE_RUN, .closing = profiler->closing };
    struct link *link = &profiler->link;
    int journal = own_journal_open(link_is_direct(link) ? link->address.results_dir : NULL,
                                   &profiler->request);

    if (journal < 0)
        return EXIT_CARM_FAILED;
    link->own_journal = &journal;
    bool is_written = collect_ledgers(profiler) == 0 && own_journal_append(journal, &closing) == 0;
    link->own_journal = NULL;
    close(journal);
    if (!is_written)
        return EXIT_CARM_FAILED;
    log_warning("the result is not stored, since %s left no room for a collector after the "
                "command; run 'carm import' to store it",
                profiler->room.shortage);
    return profiler->closing.ending.exit_status;
}

static int fail_backend(struct profiler *profiler, const char *obstacle)
{
    log_error("--backend %s cannot work: %s", profiler->plan->backend, obstacle);
    profiler->closing.fate = RUN_DISCARD;
    return EXIT_CARM_FAILED;
}

static int start_command(struct profiler *profiler, uint32_t pass)
{
    const struct profile_plan *plan = profiler->plan;
    struct perf_command *perf = &profiler->perf;

    perf_command_free(perf);
    if (uses_perf(profiler) &&
        !perf_command_prepare(perf, &plan->counters, profiler->request.run_id, pass,
                              plan->perf_interval_ms))
        return fail_backend(profiler, perf->hardware.obstacle);
    if (child_fork(&profiler->child, plan->command))
        return EXIT_CARM_FAILED;
    if (uses_perf(profiler) && !perf_command_attach(perf, profiler->child.pid)) {
        child_cancel(&profiler->child);
        return fail_backend(profiler, perf->hardware.obstacle);
    }
    return child_release(&profiler->child, plan->command[0]);
}

/* Returns 0, or the status to exit with because the pass could not be run. */
static int run_pass(struct profiler *profiler, uint32_t pass, const char *backend)
{
    if (environment_set_pass(pass, backend, profiler->link.endpoint, &profiler->link.address))
        return EXIT_CARM_FAILED;
    if (profiler->room.shortage)
        link_suspend(&profiler->link);
    int status = start_command(profiler, pass);
    if (status == 0) {
        wait_for_command(profiler);
        profiler->closing.ending.passes = pass + 1;
    }
    if (profiler->room.shortage && link_resume(&profiler->link)) {
        link_suspend(&profiler->link);
        profiler->is_left_for_import = status == 0;
        return EXIT_CARM_FAILED;
    }
    if (status)
        return status;
    if (collect_ledgers(profiler))
        return EXIT_CARM_FAILED;
    if (!profiler->link.backend_failure)
        return 0;
    log_error("%s", profiler->link.backend_failure);
    profiler->closing.fate = RUN_DISCARD;
    return EXIT_CARM_FAILED;
}

static int ask_progress(struct profiler *profiler, struct run_progress *progress)
{
    const struct message question = { .type = MESSAGE_ASK_PROGRESS,
                                      .run_id = profiler->request.run_id };
    struct message reply;

    if (link_ask(&profiler->link, &question, MESSAGE_PROGRESS, &reply))
        return EXIT_CARM_FAILED;
    *progress = reply.progress;
    message_release(&reply);
    return 0;
}

/* The runtime finds out on the node how many passes its counters need. */
static int run_later_passes(struct profiler *profiler, const struct run_progress *progress)
{
    bool is_native = strcmp(progress->backend, "dbi") == 0;
    int failure = 0;

    for (uint32_t pass = 1; !failure && pass < progress->passes_needed; pass++) {
        if (profiler->closing.ending.exit_status != 0 || profiler->child.interrupted) {
            log_warning("--merge-runs: no further run, because the last did not end well");
            break;
        }
        log_info("run %u of %u, %s", pass + 1, progress->passes_needed,
                 is_native ? "natively, for the times" : "for more events");
        if (profiler->input_start >= 0)
            lseek(STDIN_FILENO, profiler->input_start, SEEK_SET);
        failure = run_pass(profiler, pass, is_native ? "clock" : progress->backend);
    }
    return failure;
}

static int run_passes(struct profiler *profiler)
{
    const struct profile_plan *plan = profiler->plan;
    struct run_progress progress;
    struct hardware hardware;

    profiler->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int failure = run_pass(profiler, 0, plan->backend) ?: ask_progress(profiler, &progress);
    if (failure)
        return failure;
    /* No process of the command tried the counters, so none could say that there are none. */
    if (!*progress.backend && strcmp(plan->backend, "papi") == 0 && pmu_try_access() != 0 &&
        hardware_prepare(&hardware, &plan->counters, 0, NULL) != 0)
        return fail_backend(profiler, hardware.obstacle);
    return plan->counters.merge_runs ? run_later_passes(profiler, &progress) : 0;
}

static bool counting_inflated_times(const struct profiler *profiler,
                                    const struct run_report *report)
{
    const struct points *hotspots = &report->hotspots;

    for (size_t i = 0; i < hotspots->count; i++) {
        if (hotspots->items[i].quality & QUALITY_TIME_INFLATED)
            return profiler->closing.ending.passes == 1 && strcmp(report->backend, "dbi") == 0;
    }
    return false;
}

static void suggest_benchmark(const struct profile_plan *plan, const char *data_type)
{
    log_info("no %s roof is stored for this machine; run 'carm benchmark'%s%s%s to see what limits "
             "the code",
             data_type, plan->output_dir || plan->machine_name ? " with the same" : "",
             plan->output_dir ? " --output-dir" : "",
             plan->machine_name ? plan->output_dir ? " and --name" : " --name" : "");
}

static int present(const struct profiler *profiler, const struct run_report *report)
{
    if (profiler->plan->inspect)
        return profiler->plan->inspect(report, profiler->plan->inspect_context);
    summary_print(report);
    if (!report->points.count && !*report->failure && !profiler->closing.warnings.count)
        explain_missing_regions(profiler->plan->command,
                                report->processes > 0 && !report->warnings.count);
    if (counting_inflated_times(profiler, report))
        log_info("--merge-runs takes the times from a second, native run");
    if (report->hotspot_count && aggregation_is_by_code(report->hotspot_mode) &&
        strcmp(report->backend, "papi") == 0)
        log_info("hardware counters give functions only their times; --backend dbi counts their "
                 "FLOPs and bytes");
    if (summary_missing_roof(report))
        suggest_benchmark(profiler->plan, summary_missing_roof(report));
    return summary_print_fate(report) ? profiler->closing.ending.exit_status : EXIT_CARM_FAILED;
}

static int close_run(struct profiler *profiler, struct message *report)
{
    const struct message request = { .type = MESSAGE_CLOSE_RUN, .closing = profiler->closing };

    if (link_is_connected(&profiler->link) &&
        (link_ask(&profiler->link, &request, MESSAGE_REPORT, report) == 0 ||
         (!link_is_alive(&profiler->link) && collect_ledgers(profiler) == 0 &&
          link_ask(&profiler->link, &request, MESSAGE_REPORT, report) == 0)))
        return 0;
    log_hint("'carm import' stores what had reached the collector");
    return -1;
}

static int measure(struct profiler *profiler)
{
    struct timespec papi_output_before = stock_papi_output_time();
    int failure = run_passes(profiler);
    struct message reply;

    room_explain_failure(&profiler->room, profiler->closing.ending.exit_status);
    warn_of_stock_papi_output(papi_output_before, &profiler->closing.warnings);
    if (profiler->is_left_for_import)
        return leave_for_import(profiler);
    if (profiler->closing.ending.passes == 0)
        profiler->closing.fate = RUN_DISCARD;
    if (failure == EXIT_CARM_FAILED)
        warnings_add(&profiler->closing.warnings, strdup("carm failed during the run"));
    if (close_run(profiler, &reply))
        return EXIT_CARM_FAILED;
    int status = profiler->closing.fate == RUN_DISCARD ? failure : present(profiler, &reply.report);
    message_release(&reply);
    return failure ? failure : status;
}

static struct profile_ending ending_of(const struct profiler *profiler, int status)
{
    const struct run_ending *command = &profiler->closing.ending;

    if (command->signal && status == command->exit_status)
        return (struct profile_ending){ status, command->signal };
    /* The shell got the key too, and stops its script only if carm dies of it. */
    int key = child_late_key(&profiler->child);
    return (struct profile_ending){ key ? EXIT_SIGNAL_BASE + key : status, key };
}

struct profile_ending profiler_run(const struct profile_plan *plan)
{
    struct profiler profiler = { .plan = plan,
                                 .child.events = -1,
                                 .closing.fate = plan->inspect ? RUN_REPORT_ONLY : RUN_STORE };
    int status = EXIT_CARM_FAILED;

    room_make(&profiler.room);
    describe_run(&profiler);
    if (profiler.room.is_none)
        status = room_run_in_place(&profiler.room, plan, &profiler.request);
    else if (set_up(&profiler) == 0)
        status = measure(&profiler);
    perf_command_free(&profiler.perf);
    link_close(&profiler.link);
    if (profiler.workspace && plan->keep_artifacts)
        log_info("kept the temporary files in %s", profiler.workspace);
    else if (profiler.workspace)
        workspace_remove(profiler.workspace);
    warnings_free(&profiler.closing.warnings);
    free(profiler.request.command);
    free(profiler.workspace);
    return ending_of(&profiler, status);
}
