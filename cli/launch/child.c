#include "cli/launch/child.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/console/log.h"

int child_prepare(struct child *child, const struct saved_limits *users_limits)
{
    static const int watched[] = { SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                   SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
    sigset_t signals;

    *child = (struct child){ .users_limits = *users_limits };
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LENGTH(watched); i++)
        sigaddset(&signals, watched[i]);
    /* What the command leaves behind becomes carm's child, so carm can tell that it still runs. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* With SIGCHLD ignored, the kernel would throw the command's status away. */
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &child->users_child_action);
    child->events = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    sigaddset(&signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &signals, &child->users_mask);
    if (child->events >= 0)
        return 0;
    int error = errno;
    log_error("cannot watch for signals: %s", strerror(error));
    return -error;
}

void explain_exec_error(const char *program, int error)
{
    bool has_path = strchr(program, '/');

    if (error != -ENOENT) {
        log_error("cannot run %s: %s", program, strerror(-error));
        if (error == -EACCES)
            log_hint("name a file that is executable (chmod +x)");
        return;
    }
    if (has_path && access(program, F_OK) == 0) {
        log_error("cannot run %s: its interpreter was not found", program);
        log_hint("check its #! line, or that it was built for this system");
        return;
    }
    log_error("command not found: %s", program);
    if (has_path)
        log_hint("check the path, and that the program has been built");
    else if (access(program, X_OK) == 0)
        log_hint("write ./%s for the program in this folder", program);
    else
        log_hint("check the spelling and PATH, or give the program's full path");
}

/* The channel carries the word to go one way, and the error of a failed exec the other. */
__attribute__((noreturn)) static void exec_when_told(const struct child *child, int channel,
                                                     char *const *command)
{
    char go;

    if (read(channel, &go, 1) != 1)
        _exit(EXIT_FAILURE);
    sigaction(SIGCHLD, &child->users_child_action, NULL);
    sigprocmask(SIG_SETMASK, &child->users_mask, NULL);
    limits_restore(&child->users_limits);
    execvp(command[0], command);
    int error = errno;
    _exit(write(channel, &error, sizeof(error)) < 0);
}

static int explain_fork_error(int error)
{
    log_error("cannot start a process: %s", strerror(-error));
    return error;
}

int child_fork(struct child *child, char *const *command)
{
    int channel[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return explain_fork_error(-errno);
    pid_t pid = fork();
    if (pid == 0) {
        close(channel[0]);
        exec_when_told(child, channel[1], command);
    }
    if (pid < 0) {
        int error = explain_fork_error(-errno);

        close(channel[0]);
        close(channel[1]);
        return error;
    }
    close(channel[1]);
    child->channel = channel[0];
    child->pid = pid;
    return 0;
}

void child_cancel(struct child *child)
{
    close(child->channel);
    waitpid(child->pid, NULL, 0);
    child->pid = 0;
}

/* The terminal sends its keys to the whole process group, the command included. */
static bool is_from_keyboard(const struct signalfd_siginfo *event)
{
    return event->ssi_code == SI_KERNEL &&
           (event->ssi_signo == SIGINT || event->ssi_signo == SIGQUIT);
}

static void pass_on_signals(struct child *child, bool keys_too)
{
    struct signalfd_siginfo event;

    while (read(child->events, &event, sizeof(event)) == sizeof(event)) {
        int number = (int)event.ssi_signo;

        if (number != SIGCHLD && event.ssi_pid != (uint32_t)child->pid &&
            (keys_too || !is_from_keyboard(&event)))
            kill(child->pid, number);
        child->interrupted |=
            number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    }
}

int child_release(struct child *child, const char *program)
{
    int error = 0;

    /* A key that was pressed before the fork has reached carm alone. */
    pass_on_signals(child, true);
    if (write(child->channel, "", 1) == 1 && read(child->channel, &error, sizeof(error)) > 0) {
        child_cancel(child);
        explain_exec_error(program, -error);
        return -error;
    }
    close(child->channel);
    return 0;
}

/* A child of carm that has ended and is still to be reaped, or 0. */
static pid_t find_ended_child(void)
{
    siginfo_t ended = { 0 };

    return waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 ? ended.si_pid : 0;
}

static void reap_command(struct child *child, struct run_ending *ending)
{
    int status = 0;

    /* Every key so far was the command's to answer, and must not be taken for a late one. */
    pass_on_signals(child, false);
    waitpid(child->pid, &status, 0);
    child->pid = 0;
    ending->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    ending->exit_status = ending->signal ? SHELL_SIGNAL_BASE + ending->signal : WEXITSTATUS(status);
}

/* An orphan would count against the user's processes for as long as it is not reaped. */
void child_handle_events(struct child *child, struct run_ending *ending)
{
    pass_on_signals(child, false);
    for (pid_t pid; (pid = find_ended_child());) {
        if (pid == child->pid)
            reap_command(child, ending);
        else
            waitpid(pid, NULL, 0);
    }
}

static void signal_tree(pid_t pid, int signal_number)
{
    char path[64];
    char *word = NULL;
    size_t size = 0;

    snprintf(path, sizeof(path), "/proc/%d/task/%d/children", pid, pid);
    FILE *children = fopen(path, "re");
    /* The list is read while the parent lives, and the parent goes first so that it starts no more.
     */
    bool listed = children && getline(&word, &size, children) > 0;
    kill(pid, signal_number);
    for (char *next = word; listed && (pid = (pid_t)strtol(next, &next, 10)) > 0;)
        signal_tree(pid, signal_number);
    free(word);
    if (children)
        fclose(children);
}

void child_signal_tree(const struct child *child, int signal_number)
{
    if (child->pid > 0)
        signal_tree(child->pid, signal_number);
}

int child_late_key(const struct child *child)
{
    struct signalfd_siginfo event;
    struct sigaction action;

    while (read(child->events, &event, sizeof(event)) == sizeof(event)) {
        if (is_from_keyboard(&event) && sigaction((int)event.ssi_signo, NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN)
            return (int)event.ssi_signo;
    }
    return 0;
}

void die_of_signal(int signal_number)
{
    sigset_t only;

    fflush(NULL);
    /* A core of carm's could replace the program's. A core size of 0 would not stop a piped one. */
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(signal_number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    kill(getpid(), signal_number);
}
