/* Seccomp filters and other hardening, the process's own or inherited. */
#include <dirent.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenario.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), RETURN(action)
#define REFUSE(call) ON(call, SECCOMP_RET_ERRNO | EPERM)
#define PROGRAM(rules) (&(struct sock_fprog){ sizeof(rules) / sizeof((rules)[0]), (rules) })

enum { EXIT_UNSUPPORTED = 77 };

static void install_filter(const struct sock_fprog *program, long on_all_threads)
{
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (on_all_threads
            ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, program)
            : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program))
        exit(EXIT_UNSUPPORTED);
}

/* Bit 0 of `number`: inside a region. Bit 1: on all threads. */
SCENARIO(own_filter)
{
    struct sock_filter nothing_but_output[] = { LOAD(nr), ON(write, SECCOMP_RET_ALLOW),
                                                ON(exit_group, SECCOMP_RET_ALLOW),
                                                ON(clock_gettime, SECCOMP_RET_ALLOW),
                                                RETURN(SECCOMP_RET_KILL_PROCESS) };

    measure("before", 1000);
    if (number & 1)
        begin("sandboxed");
    install_filter(PROGRAM(nothing_but_output), number & 2);
    if (!(number & 1))
        begin("sandboxed");
    work(300000000);
    end("sandboxed");
    CHECK(write(STDOUT_FILENO, "alive\n", 6) == 6);
}

/* From here on, given the right to a real-time policy, other threads run only while this waits. */
static void outrun_other_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    cpu_set_t one_cpu;

    CPU_ZERO(&one_cpu);
    CPU_SET(sched_getcpu(), &one_cpu);
    CHECK(tasks);
    for (const struct dirent *task; (task = readdir(tasks));)
        sched_setaffinity((pid_t)strtol(task->d_name, NULL, 10), sizeof(one_cpu), &one_cpu);
    closedir(tasks);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
}

/* A filter on all threads would kill the process at the last system calls of one that is ending. */
SCENARIO(alone_under_filter)
{
    struct sock_filter everything[] = { RETURN(SECCOMP_RET_ALLOW) };
    struct stat tasks;

    measure("before", 1000);
    outrun_other_threads();
    install_filter(PROGRAM(everything), 1);
    CHECK(stat("/proc/self/task", &tasks) == 0);
    CHECK(tasks.st_nlink == 2 + 1);
}

SCENARIO(strict_mode)
{
    measure("before", 1000);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        exit(EXIT_UNSUPPORTED);
    measure("sandboxed", 1000);
    CHECK(write(STDOUT_FILENO, "alive\n", 6) == 6);
    syscall(SYS_exit, 0);
}

static void run_rest_of_arguments(void)
{
    execv(arguments[2], arguments + 2);
    CHECK(!"exec works");
}

/* What a container's default profile refuses. */
SCENARIO(in_container)
{
    struct sock_filter rules[] = {
        LOAD(nr),       REFUSE(perf_event_open),  REFUSE(unshare),          REFUSE(close_range),
        REFUSE(ptrace), REFUSE(process_vm_readv), RETURN(SECCOMP_RET_ALLOW)
    };

    install_filter(PROGRAM(rules), 0);
    run_rest_of_arguments();
}

/* As systemd's MemoryDenyWriteExecute: no page is writable and executable, or becomes executable.
 */
SCENARIO(without_writable_code)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 2),
        LOAD(args[2]),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 4, 5),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 4),
        LOAD(args[2]),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, PROT_WRITE | PROT_EXEC),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PROT_WRITE | PROT_EXEC, 0, 1),
        RETURN(SECCOMP_RET_ERRNO | EPERM),
        RETURN(SECCOMP_RET_ALLOW),
    };

    install_filter(PROGRAM(rules), 0);
    run_rest_of_arguments();
}

SCENARIO(without_code_cache)
{
    struct sock_filter rules[] = { LOAD(nr), REFUSE(mremap), RETURN(SECCOMP_RET_ALLOW) };

    install_filter(PROGRAM(rules), 0);
    run_rest_of_arguments();
}
