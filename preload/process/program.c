#include "preload/process/program.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/launch/launchers.h"
#include "preload/base/settings.h"
#include "preload/code/imports.h"
#include "preload/ledger/handover.h"

/* More CPU time than a launcher takes: one that has started nothing, and one that has. */
#define WORK_WITHOUT_CHILD_NS (20 * NS_PER_MS)
#define WORK_WITH_CHILD_NS NS_PER_S

static char path[PATH_MAX];
static uint64_t loaded_ns, loaded_cpu_ns;

/* A program that was started through the loader has the loader as its file, and no AT_BASE. */
void program_find(void)
{
    if (!getauxval(AT_BASE) || readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
        text_copy(path, sizeof(path), program_invocation_name);
    loaded_ns = monotonic_ns();
    loaded_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

const char *program_name(void)
{
    return text_base_name(path);
}

static bool is_in_system_folder(const char *file)
{
    const char *rest = text_starts_with(file, "/usr/") ? file + strlen("/usr") : file;

    return text_starts_with(rest, "/bin/") || text_starts_with(rest, "/sbin/") ||
           text_starts_with(rest, "/libexec/");
}

bool is_bystander_by_path(const char *file)
{
    const char *name = text_base_name(file);

    if (launcher_is_container_tool(file))
        return true;
    return is_in_system_folder(file) &&
           (settings.is_detached || launcher_kind_of_name(name, strlen(name)) != NOT_A_LAUNCHER);
}

/* Outside the system's folders, the name only says which programs to look at. */
static bool looks_like_launcher(void)
{
    static const char *const starts_programs[] = { "exec",  "fexecve", "posix_spawn", "fork",
                                                   "vfork", "system",  "orte",        "prte_",
                                                   "prun",  "opal_",   "slurm_",      "flux_",
                                                   NULL };
    static const char *const computes[] = { "MPI_Init", "mpi_init", "GOMP_", "__kmpc_", NULL };
    static const char *const acts_as_tool[] = { "dup2", "setlocale", "getopt", NULL };
    enum launcher_kind kind = launcher_kind_of_name(program_name(), strlen(program_name()));

    if (kind == NOT_A_LAUNCHER)
        return false;
    if (!imports_of_program_include(starts_programs) || imports_of_program_include(computes))
        return false;
    /* Names such as time and fish are ordinary words, so those need more. */
    return kind != LAUNCHER_LOCAL || imports_of_program_include(acts_as_tool);
}

bool program_is_bystander(void)
{
    return is_bystander_by_path(path) || looks_like_launcher();
}

static void note(const char *reason)
{
    char process[PROCESS_NAME_SIZE + 32];

    snprintf(process, sizeof(process), "%.47s (process %d)", program_name(), getpid());
    handover_note_unmeasured(process, reason);
}

void program_note_if_it_worked(bool has_child)
{
    uint64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

    if (is_in_system_folder(path) || launcher_is_container_tool(path) || cpu_ns < loaded_cpu_ns)
        return;
    cpu_ns -= loaded_cpu_ns;
    bool was_busy = cpu_ns > (monotonic_ns() - loaded_ns) / 2;
    if (has_child ? was_busy && cpu_ns > WORK_WITH_CHILD_NS : cpu_ns > WORK_WITHOUT_CHILD_NS)
        note("it has a launcher's name and can start programs, but did work of its own; to have "
             "that measured, give it another name");
}

void program_note_unseen_fork(void)
{
    note("it was forked by a system call that passes libc by, which only --backend dbi follows");
}

void program_note_unseen_exec(void)
{
    note("it called exec by a system call of its own, without the run's variables; keep LD_PRELOAD "
         "and the CARM_ variables");
}
