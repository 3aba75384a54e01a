/* The ways in which a process ends, splits or upsets its guests. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static void wait_for(pid_t child)
{
    int status;

    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(fail)
{
    measure("a", 1000);
    exit((int)number);
}

SCENARIO(die_by_signal)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    measure("a", 1000);
    raise((int)number);
}

SCENARIO(crash_in_region)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    measure("a", 1000);
    begin("doomed");
    work(500);
    sleep_ms(number);
    *(volatile int *)arguments[3] = 0; /* NOLINT(clang-analyzer-core.NullDereference) */
}

SCENARIO(underscore_exit)
{
    measure("a", 1000);
    _exit((int)number);
}

SCENARIO(underscore_exit_in_region)
{
    begin("a");
    work(1000);
    _exit(0);
}

SCENARIO(close_descriptors)
{
    measure("a", 1000);
    for (int round = 0; round < 3; round++) {
        for (int fd = 0; fd < 1024; fd++)
            close(fd);
        sleep_ms(200);
    }
    /* The lowest descriptor, into which nothing else may write. */
    CHECK(open("mine", O_WRONLY | O_CREAT, 0600) == 0);
    measure("b", 2000);
}

SCENARIO(fork_between_regions)
{
    measure("parent", 1000);
    pid_t child = number ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
    if (child == 0) {
        measure("child", 20);
        exit(0);
    }
    wait_for(child);
    measure("parent", 1000);
}

SCENARIO(fork_in_region)
{
    begin("shared");
    work(1000);
    pid_t child = fork();
    work(100);
    if (child == 0)
        measure("child", 20);
    else
        wait_for(child);
    end("shared");
}

SCENARIO(spawn_in_region)
{
    begin("a");
    work(1000);
    CHECK(system("exit 3") == 3 << 8); /* NOLINT(cert-env33-c) */
    pid_t child = vfork();             /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(0);
    wait_for(child);
    child = fork();
    if (child == 0)
        _exit(0);
    wait_for(child);
    work(1000);
    end("a");
}

/* As a pool of Python's multiprocessing does, whose children never reach the region's end. */
SCENARIO(busy_child_in_region)
{
    begin("pool");
    work(1000);
    pid_t child = fork();
    if (child == 0) {
        while (clock() < CLOCKS_PER_SEC / 4)
            work(100000);
        _exit(0);
    }
    wait_for(child);
    end("pool");
    measure("after", 20);
}

SCENARIO(exec_self)
{
    measure("before", 30);
    if (number)
        begin("open");
    work(7);
    execl(arguments[0], arguments[0], "fail", "0", NULL);
    CHECK(!"exec works");
}

static void *outlive_main(void *unused)
{
    sleep_ms(100);
    measure("worker", 20);
    printf("buffered until exit\n");
    return unused;
}

SCENARIO(main_leaves_first)
{
    pthread_t thread;

    measure("main", 1000);
    CHECK(pthread_create(&thread, NULL, outlive_main, NULL) == 0);
    pthread_exit(NULL);
}

SCENARIO(run_until_signalled)
{
    measure("a", 1000);
    begin("waiting");
    work(50);
    sleep_ms(number);
    CHECK(fclose(fopen("ready", "w")) == 0);
    for (int i = 0; i < 600 && access("stop", F_OK) != 0; i++)
        sleep_ms(50);
    end("waiting");
}

/* Prints what a guest could have disturbed. */
SCENARIO(observe_self)
{
    sigset_t blocked;

    errno = EDOM;
    begin("a");
    CHECK(errno == EDOM);
    end("a");
    CHECK(errno == EDOM);
    CHECK(!dlerror());
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int signal_number = 1; signal_number < 32; signal_number++) {
        struct sigaction action;

        sigaction(signal_number, NULL, &action);
        printf("%d:%d,%p ", signal_number, sigismember(&blocked, signal_number),
               (void *)action.sa_handler);
    }
    for (int fd = 0; fd < 64; fd++)
        printf("%d", fcntl(fd, F_GETFD) >= 0);
    printf(" children:%d\n", (int)waitpid(-1, NULL, WNOHANG));
}

/* The reader must see the end of the pipe, so the runtime may hold no copy of it. */
SCENARIO(close_stdout_early)
{
    measure("a", 1000);
    close(STDOUT_FILENO);
    for (int i = 0; i < 200 && access("seen", F_OK) != 0; i++)
        sleep_ms(50);
    CHECK(access("seen", F_OK) == 0);
}
