/* Each way to make a child. The parent does 1000 FLOPs and the child 100, in a region if the
 * program is built with -DMARKED. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

#ifdef MARKED
#define WORK(flops) measure("a", flops)
#else
#define WORK(flops) work(flops)
#endif

static void parent_works_and_waits(void)
{
    int status;

    WORK(1000);
    CHECK(wait(&status) > 0 && status == 0);
}

static void after_fork(long child)
{
    CHECK(child >= 0);
    if (child == 0) {
        WORK(100);
        _exit(0);
    }
    parent_works_and_waits();
}

SCENARIO(child)
{
    WORK(100);
}

SCENARIO(by_underscore_fork)
{
    after_fork(_Fork());
}

SCENARIO(by_syscall)
{
    after_fork(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

#ifdef __x86_64__
SCENARIO(by_instruction)
{
    long result = SYS_fork;

    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
    after_fork(result);
}
#endif

static int clone_works(void *unused)
{
    (void)unused;
    WORK(100);
    return 0;
}

static _Alignas(16) char clone_stack[1 << 20];

SCENARIO(by_clone)
{
    CHECK(clone(clone_works, clone_stack + sizeof(clone_stack), SIGCHLD, NULL) > 0);
    parent_works_and_waits();
}

static int clone_rests(void *unused)
{
    return unused != NULL;
}

SCENARIO(by_clone_with_shared_memory)
{
    CHECK(clone(clone_rests, clone_stack + sizeof(clone_stack), CLONE_VM | SIGCHLD, NULL) > 0);
    parent_works_and_waits();
}

SCENARIO(by_exec_without_environment)
{
    if (fork() == 0) {
        execle(arguments[0], arguments[0], "child", NULL, (char *[]){ NULL });
        _exit(1);
    }
    parent_works_and_waits();
}

SCENARIO(by_execveat_without_environment)
{
    WORK(1000);
    execveat(open(arguments[0], O_PATH), "", (char *[]){ arguments[0], "child", NULL },
             (char *[]){ NULL }, AT_EMPTY_PATH);
    CHECK(!"the exec succeeds");
}

#ifdef __x86_64__
SCENARIO(by_exec_instruction_without_environment)
{
    char *words[] = { arguments[0], "child", NULL };
    long result = SYS_execve;

    WORK(1000);
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(words[0]), "S"(words), "d"(NULL)
                     : "rcx", "r11", "memory");
    CHECK(!"the exec succeeds");
}
#endif

SCENARIO(by_spawn_without_environment)
{
    char *words[] = { arguments[0], "child", NULL };

    CHECK(posix_spawn(NULL, arguments[0], NULL, NULL, words, (char *[]){ "A=b", NULL }) == 0);
    parent_works_and_waits();
}

SCENARIO(by_system_without_environment)
{
    char command[4096];

    snprintf(command, sizeof(command), "'%s' child", arguments[0]);
    clearenv();
    CHECK(system(command) == 0); /* NOLINT(cert-env33-c) */
    CHECK(environ == NULL);
    WORK(1000);
}

SCENARIO(as_other_user)
{
    if (setuid(65534) != 0)
        exit(77);
    after_fork(fork());
}

/* The child stays until the test makes the file `stop`. */
SCENARIO(left_behind)
{
    WORK(1000);
    if (fork() > 0)
        return;
    setsid();
    for (int fd = 0; fd < 16; fd++)
        close(fd);
    for (int i = 0; i < 1000 && access("stop", F_OK) != 0; i++)
        sleep_ms(20);
    WORK(100);
}
