#include "cli/launch/execution.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/launch/collection.h"
#include "cli/launch/environment.h"
#include "cli/launch/unhooked.h"
#include "common/base/clock.h"
#include "common/console/log.h"

/* How long a command gets to obey SIGTERM. */
#define GRACE_NS (3 * NS_PER_S)

enum { HEARTBEAT_MS = 1000 };

static void wait_for_command(struct profiler *profiler)
{
    uint64_t kill_at_ns = 0, heartbeat_ns = 0;

    for (;;) {
        child_handle_events(&profiler->child, &profiler->closing.ending);
        if (!profiler->child.pid)
            break;
        if (profiler->link.backend_failure && !kill_at_ns) {
            child_signal_tree(&profiler->child, SIGTERM);
            kill_at_ns = monotonic_ns() + GRACE_NS;
        } else if (kill_at_ns && milliseconds_until(kill_at_ns) == 0) {
            child_signal_tree(&profiler->child, SIGKILL);
        }
        if (link_can_revive(&profiler->link) &&
            link_revive(&profiler->link, profiler->request.listen) == 0)
            collection_open_run(profiler);
        if (milliseconds_until(heartbeat_ns) == 0) {
            link_tell(&profiler->link, &(struct message){ .type = MESSAGE_HEARTBEAT,
                                                          .run_id = profiler->request.run_id });
            heartbeat_ns = monotonic_ns() + HEARTBEAT_MS * NS_PER_MS;
        }
        long wait_ms = profiler_uses_perf(profiler)
                           ? perf_command_poll(&profiler->perf, &profiler->link)
                           : HEARTBEAT_MS;
        link_wait(&profiler->link, profiler->child.events,
                  kill_at_ns ? 100 : MIN(wait_ms, HEARTBEAT_MS));
    }
    if (profiler_uses_perf(profiler))
        perf_command_stop(&profiler->perf, profiler->closing.ending.signal);
}

static int fail_backend(struct profiler *profiler, const char *obstacle)
{
    log_error("--backend %s cannot work: %s", profiler->plan->backend, obstacle);
    profiler->closing.fate = RUN_DISCARD;
    return -EOPNOTSUPP;
}

static int start_command(struct profiler *profiler, uint32_t pass)
{
    const struct profile_plan *plan = profiler->plan;
    struct perf_command *perf = &profiler->perf;

    perf_command_free(perf);
    if (profiler_uses_perf(profiler) &&
        perf_command_prepare(perf, &plan->counters, profiler->request.run_id, pass,
                             plan->perf_interval_ms) != 0)
        return fail_backend(profiler, perf->hardware.obstacle);
    int result = child_fork(&profiler->child, plan->command);
    if (result)
        return result;
    if (profiler_uses_perf(profiler) && perf_command_attach(perf, profiler->child.pid) != 0) {
        child_cancel(&profiler->child);
        return fail_backend(profiler, perf->hardware.obstacle);
    }
    command_times_start(&profiler->times);
    profiler->exec_error = child_release(&profiler->child, plan->command[0]);
    return 0;
}

static int run_pass(struct profiler *profiler, uint32_t pass, const char *backend)
{
    struct link *link = &profiler->link;
    int result = environment_set_pass(pass, backend, link->endpoint, &link->address);

    if (result)
        return result;
    if (profiler->room.shortage)
        link_suspend(link);
    result = start_command(profiler, pass);
    bool has_started = result == 0 && !profiler->exec_error;
    if (has_started) {
        wait_for_command(profiler);
        command_times_stop(&profiler->times);
        profiler->closing.ending.passes = pass + 1;
    }
    if (profiler->room.shortage && link_resume(link) != 0) {
        link_suspend(link);
        profiler->is_left_for_import = has_started;
        return -ENOTCONN;
    }
    if (!has_started)
        return result;
    result = collection_deliver(profiler);
    if (result || !link->backend_failure)
        return result;
    log_error("%s", link->backend_failure);
    profiler->closing.fate = RUN_DISCARD;
    return -EOPNOTSUPP;
}

/* The runtime finds out on the node how many passes its counters need. */
static int run_later_passes(struct profiler *profiler, const struct run_progress *progress)
{
    bool is_native = strcmp(progress->backend, "dbi") == 0;

    for (uint32_t pass = 1; pass < progress->passes_needed; pass++) {
        if (profiler->closing.ending.exit_status != 0 || profiler->child.interrupted) {
            log_warning("--merge-runs: no further pass, because the last did not end well");
            break;
        }
        log_info("pass %u of %u, %s", pass + 1, progress->passes_needed,
                 is_native ? "natively, for the times" : "for more events");
        if (profiler->input_start >= 0)
            lseek(STDIN_FILENO, profiler->input_start, SEEK_SET);
        int result = run_pass(profiler, pass, is_native ? "clock" : progress->backend);
        if (result || profiler->exec_error)
            return result;
    }
    return 0;
}

static int report_time_if_static(struct profiler *profiler)
{
    char *program = find_static_program(profiler->plan->command);
    int result = program ? command_times_deliver(&profiler->times, program,
                                                 profiler->request.run_id, &profiler->link)
                         : 0;

    free(program);
    return result;
}

int execution_run_passes(struct profiler *profiler)
{
    const struct profile_plan *plan = profiler->plan;
    struct run_progress progress;
    struct hardware hardware;

    profiler->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int result = run_pass(profiler, 0, plan->backend);
    if (result || profiler->exec_error)
        return result;
    result = collection_ask_progress(profiler, &progress);
    if (result)
        return result;
    /* No process of the command tried the counters, so none could say that there are none. */
    if (!*progress.backend && strcmp(plan->backend, "papi") == 0 && pmu_try_access() != 0 &&
        hardware_prepare(&hardware, &plan->counters, 0, NULL) != 0)
        return fail_backend(profiler, hardware.obstacle);
    if (!*progress.backend)
        return report_time_if_static(profiler);
    return plan->counters.merge_runs ? run_later_passes(profiler, &progress) : 0;
}
