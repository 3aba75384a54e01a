#include "cli/process/spawn.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/array.h"

static volatile sig_atomic_t received_signal;

static void note_signal(int number)
{
    received_signal = number;
}

void interrupt_watch(void)
{
    static const int watched[] = { SIGINT, SIGTERM, SIGHUP };

    for (size_t i = 0; i < ARRAY_LENGTH(watched); i++) {
        struct sigaction before;

        /* nohup is obeyed. A script's background job ignores SIGINT too, yet is sent it to stop. */
        sigaction(watched[i], NULL, &before);
        if (watched[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(watched[i], &(struct sigaction){ .sa_handler = note_signal }, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

int interrupt_signal(void)
{
    return received_signal;
}

pid_t spawn(char *const *arguments, const int descriptors[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t restored;
    pid_t pid;

    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; stream++) {
        if (descriptors[stream] >= 0)
            posix_spawn_file_actions_adddup2(&actions, descriptors[stream], stream);
    }
    int error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error ? -error : pid;
}

int spawn_wait(pid_t pid)
{
    int status;

    do {
        if (received_signal)
            kill(pid, SIGKILL);
        if (waitpid(pid, &status, 0) == pid)
            return status;
    } while (errno == EINTR);
    return -errno;
}
