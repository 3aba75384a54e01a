#include "cli/launch/private_collector.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/launch/installation.h"
#include "common/base/frames.h"
#include "common/console/log.h"

/* The collector gets a session of its own, so that Ctrl-C reaches only the command. */
static int spawn_collector(pid_t *pid, char *const *arguments, int channel)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int error = posix_spawn(pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return -error;
}

/* Returns -ESRCH if it ends before it listens. */
static int spawn_and_await(struct private_collector *collector, char *const *arguments)
{
    int channel[2];
    char line[16];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return -errno;
    int result = spawn_collector(&collector->pid, arguments, channel[1]);
    close(channel[1]);
    if (result) {
        close(channel[0]);
        return result;
    }
    collector->lifeline = channel[0];
    /* Connecting before it listens would cost one of ZeroMQ's 100 ms retries. */
    return read(collector->lifeline, line, sizeof(line)) > 0 ? 0 : -ESRCH;
}

int private_collector_start(struct private_collector *collector, const char *endpoint,
                            const char *results_dir)
{
    char *program = installation_find("bin/carmd");
    char *const arguments[] = { program,
                                "--private",
                                "--verbose=1",
                                "--results-dir",
                                (char *)results_dir,
                                *endpoint ? "--listen" : NULL,
                                (char *)endpoint,
                                NULL };

    if (!program)
        return -ENOENT;
    collector->starts++;
    int result = spawn_and_await(collector, arguments);
    if (result)
        log_error("cannot start %s: %s", program,
                  result == -ESRCH ? "it ended at once" : strerror(-result));
    free(program);
    return result;
}

int private_collector_send(const struct private_collector *collector, const struct message *message)
{
    struct encoded_message encoded;
    int result = message_encode(message, &encoded);

    if (result)
        return result;
    result = frame_send(collector->lifeline, encoded.bytes, encoded.size);
    free(encoded.bytes);
    return result;
}

int private_collector_receive(const struct private_collector *collector, unsigned timeout_s,
                              struct message *reply)
{
    const struct timeval timeout = { .tv_sec = timeout_s };
    void *bytes;
    size_t size;

    setsockopt(collector->lifeline, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    int result = frame_receive(collector->lifeline, &bytes, &size);
    if (result)
        return result;
    result = message_decode(bytes, size, reply);
    free(bytes);
    return result;
}

/* It writes nothing unasked after its first line, so only its end makes the lifeline readable. */
bool private_collector_has_died(const struct private_collector *collector)
{
    return collector->pid > 0 &&
           poll(&(struct pollfd){ .fd = collector->lifeline, .events = POLLIN }, 1, 0) > 0;
}

void private_collector_stop(struct private_collector *collector)
{
    if (collector->pid <= 0)
        return;
    /* A dead one may have been reaped with the orphans, and its number given to one of them. */
    int options = private_collector_has_died(collector) ? WNOHANG : 0;
    close(collector->lifeline);
    waitpid(collector->pid, NULL, options);
    collector->pid = 0;
}
