#include "cli/launch/room.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/launch/child.h"
#include "cli/launch/environment.h"
#include "cli/launch/own_journal.h"
#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/wire/environment.h"

/* carm and a collector that listens count as 6 processes, which a program hardly misses from 64. */
static const struct needs ample_processes = { .processes = 64 };
static const struct needs listening_collector = { .threads = 2,
                                                  .descriptors = 32,
                                                  .megabytes = 256 };
/* The command and a direct collector take turns. */
static const struct needs one_child = { .processes = 1, .descriptors = 4, .megabytes = 2 };

void room_make(struct room *room)
{
    /* The kernel counts all of a user's processes against the command's limit, however high carm's
     * own is. The other limits are each process's own. */
    const char *few_processes = limits_find_shortage(ample_processes);

    limits_raise(&room->users_limits);
    room->shortage = few_processes ? few_processes : limits_find_shortage(listening_collector);
    const char *no_room = room->shortage ? limits_find_shortage(one_child) : NULL;
    room->is_none = no_room != NULL;
    if (no_room)
        room->shortage = no_room;
    else if (room->shortage)
        log_info("%s is low, so carm collects the measurements after the command has ended",
                 room->shortage);
}

void room_explain_failure(const struct room *room, int exit_status)
{
    if (exit_status != 0 && room->shortage && strcmp(room->shortage, "ulimit -u") == 0)
        log_info("carm itself counts as one process; if the command ran short of them, raise "
                 "ulimit -u by one, or measure it with carm env");
}

/* Nobody will see how the command ends, so the journal calls the run detached. The runtime is not
 * told so, because it would then leave out the system's programs, as it does under carm env. */
static int prepare_to_spool(const struct profile_plan *plan, struct run_request request,
                            char *results_dir)
{
    request.is_detached = true;
    *request.listen = '\0';
    int journal = own_journal_open(results_dir, &request);
    if (journal < 0)
        return journal;
    close(journal);
    int result = environment_load_runtime(plan, request.run_id, NULL);
    if (result)
        return result;
    unsetenv(ENV_DETACHED);
    return environment_set_pass(0, plan->backend, "",
                                &(struct collector_address){ .results_dir = results_dir });
}

int room_prepare_in_place(const struct room *room, const struct profile_plan *plan,
                          const struct run_request *request)
{
    struct profile_plan once = *plan;

    if (plan->inspect || strcmp(plan->backend, "perf") == 0) {
        log_error("%s is too low for carm to watch a command", room->shortage);
        log_hint("raise that limit");
        return -EAGAIN;
    }
    once.counters.merge_runs = false;
    char *results_dir = results_prepare_root(plan->output_dir, "--output-dir");
    if (!results_dir)
        return -EIO;
    int result = prepare_to_spool(&once, *request, results_dir);
    if (result == 0)
        log_warning("%s is too low for carm to stay beside the command, which runs once and leaves "
                    "its totals in %s; store them with 'carm import' under a higher limit",
                    room->shortage, results_dir);
    free(results_dir);
    return result;
}

int room_exec_in_place(const struct room *room, char *const *command)
{
    limits_restore(&room->users_limits);
    execvp(command[0], command);
    int error = -errno;
    explain_exec_error(command[0], error);
    return error;
}
