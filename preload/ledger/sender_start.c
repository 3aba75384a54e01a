#include "preload/ledger/sender_start.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/wire/environment.h"
#include "preload/base/kernel.h"
#include "preload/base/memory.h"
#include "preload/base/seccomp.h"
#include "preload/base/settings.h"
#include "preload/ledger/folder.h"

enum {
    STACK_SIZE = 16 << 10,
    /* Below this limit on a user's processes, the sender's three threads could be missed. */
    PROCESS_LIMIT_MIN = 512,
    /* The children share our memory while we wait, so nothing is copied and RDMA is left alone.
     * With no signal for their end, the program cannot wait for them; nor does a debugger follow.
     */
    CHILD_FLAGS = CLONE_VM | CLONE_VFORK | CLONE_UNTRACED,
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier): clone, under a name that nothing hooks. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

static const char *library_path = "libcarm_preload.so", *loader_path = "";

struct launch {
    _Alignas(16) char stacks[2][STACK_SIZE];
    int lock;
    int error; /* -errno, from either child */
    char folder_variable[sizeof(ENV_SENDER) + FOLDER_FILE_PATH_SIZE];
    char *environment[SETTINGS_VARIABLES_MAX + 3];
};

void sender_prepare(void)
{
    Dl_info object;

    if (dladdr(&library_path, &object))
        library_path = object.dli_fname;
    /* A program that was itself started through the loader has no AT_BASE. */
    if (dladdr((void *)getauxval(AT_BASE), &object))
        loader_path = object.dli_fname;
    else
        loader_path = "/proc/self/exe";
}

const char *runtime_library_path(void)
{
    return library_path;
}

/* The lock becomes its standard input, and it closes the program's other descriptors itself. */
static int become_sender(void *argument)
{
    struct launch *launch = argument;
    const char *const words[] = { SENDER_PROCESS_NAME, library_path, NULL };

    KERNEL_CALL(SYS_setsid);
    if (launch->lock != STDIN_FILENO)
        KERNEL_CALL(SYS_dup3, launch->lock, STDIN_FILENO, 0);
    KERNEL_CALL(SYS_fcntl, STDIN_FILENO, F_SETFD, 0);
    kernel_close(STDOUT_FILENO);
    kernel_close(STDERR_FILENO);
    launch->error = (int)KERNEL_CALL(SYS_execve, loader_path, words, launch->environment);
    return 0;
}

/* Its end makes the sender an orphan. */
static int start_orphan(void *argument)
{
    struct launch *launch = argument;

    if (__clone(become_sender, launch->stacks[1] + STACK_SIZE, CHILD_FLAGS, launch) < 0)
        launch->error = -EAGAIN;
    return 0;
}

static void fill_environment(struct launch *launch)
{
    static const char search_path[] = "LD_LIBRARY_PATH";
    char *users_search_path = variables_find(environ, search_path);
    size_t count = 0;

    snprintf(launch->folder_variable, sizeof(launch->folder_variable), ENV_SENDER "=%s",
             folder_path());
    launch->environment[count++] = launch->folder_variable;
    if (users_search_path)
        launch->environment[count++] = users_search_path - sizeof(search_path);
    for (char **variable = settings.variables; *variable; variable++)
        launch->environment[count++] = *variable;
}

static int start(int lock)
{
    const kernel_sigset all_signals = ~(kernel_sigset)0;
    struct launch *launch = memory_reserve(NULL, sizeof(*launch));
    kernel_sigset mask = 0;

    if (!launch)
        return -ENOMEM;
    launch->lock = lock;
    fill_environment(launch);
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &mask, sizeof(mask));
    int child = __clone(start_orphan, launch->stacks[0] + STACK_SIZE, CHILD_FLAGS, launch);
    if (child > 0)
        KERNEL_CALL(SYS_wait4, child, NULL, __WCLONE, NULL);
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
    int result = child > 0 ? launch->error : -EAGAIN;
    memory_release(launch, sizeof(*launch));
    return result;
}

/* An orphan would come back as the child of a container's first process, or of a subreaper. */
static bool may_start_process(void)
{
    int is_subreaper = 0;

    KERNEL_CALL(SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return getpid() != 1 && !is_subreaper &&
           (geteuid() == 0 || soft_limit(RLIMIT_NPROC) >= PROCESS_LIMIT_MIN);
}

static int find_or_start(bool may_start)
{
    char path[FOLDER_FILE_PATH_SIZE];

    if (process_is_sandboxed)
        return -EPERM;
    folder_file_path(SENDER_LOCK_FILE, path);
    int lock = kernel_open(path, O_RDWR | O_CREAT);
    /* A process that has lost its way to the folder, as by setuid, had a sender before. */
    if (lock < 0)
        return 0;
    int saved_errno = errno;
    int result = (int)KERNEL_CALL(SYS_flock, lock, LOCK_EX | LOCK_NB);
    if (result == -EWOULDBLOCK) /* a sender has the lock */
        result = 0;
    else if (result == 0)
        result = may_start ? start(lock) : -ESRCH;
    kernel_close(lock);
    errno = saved_errno;
    return result;
}

int sender_start_unless_running(void)
{
    return find_or_start(!process_is_sandboxed && may_start_process());
}

bool sender_is_running(void)
{
    return find_or_start(false) == 0;
}
