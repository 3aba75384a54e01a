#include "preload/process/children.h"

#include <alloca.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/launch/launchers.h"
#include "preload/base/seccomp.h"
#include "preload/base/settings.h"
#include "preload/code/executable.h"
#include "preload/engine/gate.h"
#include "preload/ledger/folder.h"
#include "preload/ledger/handover.h"
#include "preload/ledger/sender_start.h"
#include "preload/process/child_environment.h"
#include "preload/process/process.h"
#include "preload/process/program.h"

struct inspection {
    const struct child_program *program;
    enum child_environment environment;
    bool has_obstacle, loader_would_complain;
    struct board_note *note;
};

static const char *obstacle_of_kind(enum executable_kind kind)
{
    switch (kind) {
    case EXECUTABLE_STATIC:
        return "it is linked statically, so nothing can be preloaded into it; link it dynamically";
    case EXECUTABLE_PRIVILEGED:
        return "it is set-user-ID, set-group-ID or has capabilities, so the loader refuses to "
               "preload into "
               "it; profile a copy without those";
    case EXECUTABLE_FOREIGN:
        return "it is built for another kind of CPU, such as a 32-bit one; build it for this one";
    default:
        return NULL;
    }
}

/* A rank that goes missing is named by the collector. */
static const char *obstacle_in_surroundings(struct inspection *inspection)
{
    if (inspection->environment == ENVIRONMENT_WITHOUT_PRELOAD)
        return launcher_place_find().rank == UNKNOWN_NUMBER
                   ? "it was started with LD_PRELOAD unset; keep that, or set CARM_RUN_ID=0 for it "
                     "to leave it out on purpose"
                   : NULL;
    if (strchr(runtime_library_path(), '/') && access(runtime_library_path(), R_OK) != 0) {
        inspection->loader_would_complain = true;
        return "it cannot read carm's library, as after setuid or chroot; install carm where it "
               "can";
    }
    if (folder_is_read_by_launcher() && access(folder_path(), W_OK) != 0 && errno == EACCES)
        return "it runs as another user than the one who started the run, and may not write to the "
               "run's folder; profile it as that user";
    return NULL;
}

static void inspect(void *data, UNUSED size_t number)
{
    struct inspection *inspection = data;
    const struct child_program *program = inspection->program;
    char path[EXECUTABLE_PATH_SIZE];

    inspection->environment = child_environment_classify(program->environment);
    if (inspection->environment == ENVIRONMENT_LEAVES_RUN || process_is_sandboxed ||
        executable_find(program->file, program->is_searched_for, path) != 0)
        return;
    enum executable_kind kind = executable_classify(path);
    const char *obstacle = obstacle_of_kind(kind);
    inspection->loader_would_complain = kind == EXECUTABLE_FOREIGN;
    /* A bystander would not have been measured anyway, and a static shell passes the environment
     * on. */
    if (obstacle && is_bystander_by_path(path) &&
        (kind == EXECUTABLE_STATIC || settings.is_detached))
        return;
    if (!obstacle)
        obstacle = obstacle_in_surroundings(inspection);
    inspection->has_obstacle = obstacle != NULL;
    if (obstacle && !(settings.is_detached && is_bystander_by_path(path)))
        inspection->note = handover_note_unmeasured(path, obstacle);
}

void children_start(const struct child_program *program, child_starter *start, void *context)
{
    struct inspection inspection = { .program = program };
    char *const *environment = program->environment;
    int saved_errno = errno;

    process_load();
    if (!settings.run_id) {
        start(environment, context);
        return;
    }
    process_note_child();
    if (process_is_measured())
        gate_call(inspect, &inspection, 0);
    else
        inspect(&inspection, 0);
    if (inspection.loader_would_complain)
        environment = child_environment_without_runtime(
            environment, alloca(child_environment_room(environment)));
    else if (inspection.environment == ENVIRONMENT_TO_REPAIR && !inspection.has_obstacle)
        environment =
            child_environment_repair(environment, alloca(child_environment_room(environment)));
    if (program->replaces_process)
        process_before_exec();
    errno = saved_errno;
    if (start(environment, context) == 0)
        return;
    board_remove_note(inspection.note);
    if (program->replaces_process)
        process_after_failed_exec();
}

void children_note_unfollowed(const char *name, const char *reason)
{
    int saved_errno = errno;

    if (settings.run_id)
        handover_note_unmeasured(name, reason);
    errno = saved_errno;
}
