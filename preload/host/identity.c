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

int32_t identity_rank_from_launcher(void)
{
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMIX_RANK",
        "PALS_RANKID",          "ALPS_APP_PE", "SLURM_PROCID"
    };

    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
        const char *text = getenv(variables[i]);
        char *end;
        long rank = text ? strtol(text, &end, 10) : -1;

        if (rank >= 0 && rank < INT32_MAX && end != text && !*end)
            return (int32_t)rank;
    }
    return UNKNOWN_NUMBER;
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

/* A suffix, as in mpirun.openmpi, is ignored. */
bool identity_is_launcher(void)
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
    return false;
}
