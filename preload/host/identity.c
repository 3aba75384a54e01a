#include "preload/host/identity.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/library.h"
#include "common/base/text.h"

static int (*openmp_thread_number)(void);
static int (*openmp_in_parallel)(void);

/* UNKNOWN_NUMBER unless the variable holds a number from 0 to `largest`. */
static int32_t number_in(const char *variable, int32_t largest)
{
    const char *text = variable ? getenv(variable) : NULL;
    char *end;
    long number = text ? strtol(text, &end, 10) : -1;

    return number >= 0 && number <= largest && end != text && !*end ? (int32_t)number
                                                                    : UNKNOWN_NUMBER;
}

struct launcher_place identity_from_launcher(void)
{
    /* Slurm gives a batch script a rank too, but a size only to the tasks of srun. */
    static const struct {
        const char *rank, *size;
    } variables[] = {
        { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
        { "PMI_RANK", "PMI_SIZE" },
        { "PMIX_RANK", "SLURM_STEP_NUM_TASKS" },
        { "PALS_RANKID", NULL },
        { "ALPS_APP_PE", NULL },
        { "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
    };

    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
        int32_t rank = number_in(variables[i].rank, INT32_MAX - 1);

        if (rank != UNKNOWN_NUMBER) {
            int32_t size = number_in(variables[i].size, WORLD_SIZE_MAX);

            return (struct launcher_place){ rank, size > 0 ? (uint32_t)size : 0 };
        }
    }
    return (struct launcher_place){ .rank = UNKNOWN_NUMBER };
}

void identity_find_openmp(void)
{
    openmp_in_parallel = library_symbol(RTLD_DEFAULT, "omp_in_parallel");
    openmp_thread_number = library_symbol(RTLD_DEFAULT, "omp_get_thread_num");
}

pid_t identity_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* Through syscall, since libc's open and close are points where a thread can be cancelled. */
void identity_visit_threads(void (*visit)(pid_t thread_id))
{
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[1024];
    pid_t own_id = identity_thread_id();

    if (fd < 0)
        return;
    for (long size; (size = syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0;) {
        for (const char *next = entries; next < entries + size;) {
            const struct dirent64 *entry = (const void *)next;
            pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

            if (id > 0 && id != own_id)
                visit(id);
            next += entry->d_reclen;
        }
    }
    syscall(SYS_close, fd);
}

struct thread_info identity_of(pid_t thread_id)
{
    static _Atomic uint32_t next_serial;
    /* Thread ids rise. Those that wrapped around fall below the process's, and so sort last. */
    struct thread_info info = {
        .serial = next_serial++,
        .creation_order = (uint32_t)thread_id - (uint32_t)getpid(),
        .openmp_number = UNKNOWN_NUMBER,
    };

    if (info.creation_order == 0)
        info.openmp_number = 0;
    else if (thread_id == identity_thread_id() && openmp_in_parallel && openmp_thread_number &&
             openmp_in_parallel())
        info.openmp_number = openmp_thread_number();
    return info;
}

static bool is_system_tool(const char *path)
{
    const char *rest = text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;

    return text_starts_with(rest, "/bin/") || text_starts_with(rest, "/sbin/") ||
           text_starts_with(rest, "/libexec/");
}

/* A suffix, as in mpirun.openmpi, is ignored. */
bool identity_is_bystander(bool or_system_tool)
{
    static const char *const launchers[] = {
        "sh",
        "bash",
        "dash",
        "zsh",
        "ksh",
        "csh",
        "tcsh",
        "fish",
        "busybox",
        "make",
        "gmake",
        "env",
        "time",
        "timeout",
        "nice",
        "nohup",
        "stdbuf",
        "taskset",
        "numactl",
        "xargs",
        "ssh",
        "mpirun",
        "mpiexec",
        "orterun",
        "orted",
        "prterun",
        "prted",
        "hydra_pmi_proxy",
        "hydra_bstrap_proxy",
        "srun",
        "aprun",
        "carm",
        "carmd",
    };
    char path[PATH_MAX] = "";

    if (readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
        return false;
    const char *name = text_base_name(path);
    size_t length = strcspn(name, ".");
    for (size_t i = 0; i < ARRAY_LENGTH(launchers); i++) {
        if (strncmp(name, launchers[i], length) == 0 && !launchers[i][length])
            return true;
    }
    return or_system_tool && is_system_tool(path);
}
