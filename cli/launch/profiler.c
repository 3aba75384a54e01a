#include "cli/launch/profiler.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/launch/collection.h"
#include "cli/launch/environment.h"
#include "cli/launch/execution.h"
#include "cli/launch/launchers.h"
#include "cli/launch/presentation.h"
#include "cli/launch/unfinished.h"
#include "cli/launch/unhooked.h"
#include "cli/launch/workspace.h"
#include "common/base/arguments.h"
#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/wire/endpoint.h"
#include "common/wire/environment.h"

/* As a shell reports them. */
enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

/* A profile that the command itself starts must not take the same id. */
static uint64_t choose_run_id(void)
{
    uint64_t given = strtoull(getenv(ENV_JOB_ID) ?: "", NULL, 16);

    unsetenv(ENV_JOB_ID);
    return given ? given : random_id();
}

static char *quote_command(char *const *command)
{
    struct arguments arguments = { .items = (char **)command };

    while (command[arguments.count])
        arguments.count++;
    return arguments_quote(&arguments);
}

static void describe_run(struct profiler *profiler)
{
    const struct profile_plan *plan = profiler->plan;
    struct run_request *request = &profiler->request;

    request->run_id = profiler->closing.run_id = choose_run_id();
    request->app_name = (char *)plan->app_name;
    request->command = quote_command(plan->command);
    request->aggregation = plan->aggregation;
    request->metrics = plan->counters.metrics;
    request->machine_name = (char *)plan->machine_name;
    date_format(clock_ns(CLOCK_REALTIME), request->date);
    machine_detect("", &request->machine);
    request->launcher_pid = (uint32_t)getpid();
    gethostname(request->launcher_host, sizeof(request->launcher_host) - 1);
    if (!profiler_uses_perf(profiler) && launchers_appear_in(plan->command)) {
        const char *chosen = getenv(ENV_LISTEN);

        text_copy(request->listen, sizeof(request->listen),
                  chosen && *chosen ? chosen : TCP_SCHEME "*");
    }
}

static int set_up(struct profiler *profiler)
{
    uint64_t runtime_id = profiler_uses_perf(profiler) ? 0 : profiler->request.run_id;

    profiler->workspace = workspace_create("profile");
    if (!profiler->workspace)
        return -EIO;
    int result = child_prepare(&profiler->child, &profiler->room.users_limits);
    if (result)
        return result;
    result = collection_connect(profiler);
    if (result)
        return result;
    result = environment_load_runtime(profiler->plan, runtime_id, profiler->workspace);
    if (result)
        return result;
    if (profiler->link.private_collector.pid)
        unfinished_mention(profiler->link.address.results_dir);
    return collection_open_run(profiler);
}

static int use_report(struct profiler *profiler, const struct run_report *report)
{
    const struct profile_plan *plan = profiler->plan;

    if (profiler->closing.fate == RUN_DISCARD)
        return 0;
    if (!plan->inspect)
        return presentation_print(profiler, report);
    profiler->inspection_result = plan->inspect(report, plan->inspect_context);
    profiler->is_inspected = true;
    return 0;
}

static int run_beside_command(struct profiler *profiler)
{
    struct message reply;

    profiler->start_ns = monotonic_ns();
    int result = set_up(profiler);
    if (result)
        return result;
    struct timespec papi_output_before = stock_papi_output_time();
    int run_result = execution_run_passes(profiler);
    room_explain_failure(&profiler->room, profiler->closing.ending.exit_status);
    warn_of_stock_papi_output(papi_output_before, &profiler->closing.warnings);
    if (profiler->is_left_for_import)
        return collection_leave_for_import(profiler);
    if (profiler->closing.ending.passes == 0)
        profiler->closing.fate = RUN_DISCARD;
    if (run_result)
        warnings_add(&profiler->closing.warnings, strdup("carm failed during the run"));
    result = collection_close_run(profiler, &reply);
    if (result)
        return result;
    result = use_report(profiler, &reply.report);
    message_release(&reply);
    /* What went wrong first decides how carm ends. */
    return run_result || profiler->exec_error ? run_result : result;
}

/* Returns only after a failure, of carm's or of the exec. */
static int become_command(struct profiler *profiler)
{
    int result = room_prepare_in_place(&profiler->room, profiler->plan, &profiler->request);

    if (result == 0)
        profiler->exec_error = room_exec_in_place(&profiler->room, profiler->plan->command);
    return result;
}

static int exit_status_of(const struct profiler *profiler, int result)
{
    if (result)
        return EXIT_CARM_FAILED;
    if (profiler->exec_error)
        return profiler->exec_error == -ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    if (profiler->is_inspected)
        return profiler->inspection_result;
    return profiler->closing.ending.exit_status;
}

static struct profile_ending ending_of(const struct profiler *profiler, int status)
{
    const struct run_ending *command = &profiler->closing.ending;

    if (command->signal && status == command->exit_status)
        return (struct profile_ending){ status, command->signal };
    /* The shell got the key too, and stops its script only if carm dies of it. */
    int key = child_late_key(&profiler->child);
    return (struct profile_ending){ key ? SHELL_SIGNAL_BASE + key : status, key };
}

struct profile_ending profiler_run(const struct profile_plan *plan)
{
    struct profiler profiler = { .plan = plan,
                                 .child.events = -1,
                                 .closing.fate = plan->inspect ? RUN_REPORT_ONLY : RUN_STORE };

    room_make(&profiler.room);
    describe_run(&profiler);
    int result = profiler.room.is_none ? become_command(&profiler) : run_beside_command(&profiler);
    perf_command_free(&profiler.perf);
    link_close(&profiler.link);
    if (profiler.workspace && plan->keep_artifacts)
        log_info("kept the temporary files in %s", profiler.workspace);
    else if (profiler.workspace)
        workspace_remove(profiler.workspace);
    warnings_free(&profiler.closing.warnings);
    free(profiler.request.command);
    free(profiler.workspace);
    return ending_of(&profiler, exit_status_of(&profiler, result));
}
