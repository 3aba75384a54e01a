#include "cli/launch/link.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

#include "cli/launch/installation.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/wire/endpoint.h"
#include "common/wire/socket.h"

enum {
    ANSWER_TIMEOUT_S = 30,
    REPORT_TIMEOUT_S = 600, /* storing a large run on a slow file system */
    LIVENESS_CHECK_MS = 500,
};

/* The collector gets a session of its own, so that Ctrl-C reaches only the command. */
static int spawn_collector(struct link *link, char *const *arguments, int channel)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int error = posix_spawn(&link->private_collector, arguments[0], &actions, &attributes,
                            arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static int start_private_collector(struct link *link, const char *results_dir)
{
    char *program = installation_find("bin/carmd");
    char *const arguments[] = { program,        "--private",     "--verbose=1",       "--listen",
                                link->endpoint, "--results-dir", (char *)results_dir, NULL };
    int channel[2];
    char line[16];

    if (!program)
        return -1;
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) ? errno : 0;
    if (!error) {
        error = spawn_collector(link, arguments, channel[1]);
        close(channel[1]);
        if (error)
            close(channel[0]);
        else
            link->lifeline = channel[0];
    }
    /* Connecting before it listens would cost one of ZeroMQ's 100 ms retries. */
    bool ready = !error && read(link->lifeline, line, sizeof(line)) > 0;
    if (!ready)
        log_error("cannot start %s: %s", program, error ? strerror(error) : "it ended at once");
    free(program);
    return ready ? 0 : -1;
}

bool link_is_alive(const struct link *link)
{
    return link->endpoint && endpoint_is_served(link->endpoint + strlen(IPC_SCHEME));
}

static int choose_collector(struct link *link, const char *endpoint, const char *results_dir,
                            const char *workspace)
{
    if (endpoint && !endpoint_path(endpoint))
        return -1;
    link->endpoint = endpoint ? strdup(endpoint) : endpoint_for_results(results_dir, false);
    if (link_is_alive(link))
        return 0;
    if (endpoint) {
        log_error("no collector listens at %s", endpoint);
        log_hint("start 'carmd --listen %s', or leave out --collector and CARM_COLLECTOR",
                 endpoint);
        return -1;
    }
    free(link->endpoint);
    link->endpoint = text_format(IPC_SCHEME "%s/collector", workspace);
    return link->endpoint ? start_private_collector(link, results_dir) : -1;
}

int link_open(struct link *link, const char *endpoint, const char *results_dir,
              const char *workspace)
{
    const int no_linger = 0;

    if (choose_collector(link, endpoint, results_dir, workspace))
        return -1;
    log_debug("%s collector at %s", link->private_collector ? "private" : "shared", link->endpoint);
    link->context = zmq_ctx_new();
    link->socket = zmq_socket(link->context, ZMQ_DEALER);
    zmq_setsockopt(link->socket, ZMQ_LINGER, &no_linger, sizeof(no_linger));
    if (zmq_connect(link->socket, link->endpoint) == 0)
        return 0;
    log_error("cannot connect to %s: %s", link->endpoint, zmq_strerror(errno));
    return -1;
}

void link_close(struct link *link)
{
    if (link->socket)
        zmq_close(link->socket);
    if (link->context)
        zmq_ctx_term(link->context);
    if (link->private_collector > 0) {
        close(link->lifeline);
        waitpid(link->private_collector, NULL, 0);
    }
    free(link->endpoint);
    free(link->backend_failure);
    *link = (struct link){ 0 };
}

static bool is_stale_ack(const struct message *reply, const struct message *request)
{
    return reply->type == MESSAGE_ACK && (!request || request->type != MESSAGE_SNAPSHOT ||
                                          request->snapshot.sequence != reply->sequence);
}

/* As socket_receive, but takes note of what does not answer `request`, which may be NULL. */
static int receive_reply(struct link *link, const struct message *request, struct message *reply)
{
    int result;

    while ((result = socket_receive(link->socket, NULL, reply)) == 0 &&
           (reply->type == MESSAGE_BACKEND_FAILED || is_stale_ack(reply, request))) {
        if (reply->type == MESSAGE_BACKEND_FAILED && !link->backend_failure)
            link->backend_failure = strdup(reply->text);
        message_release(reply);
    }
    return result;
}

int link_ask(struct link *link, const struct message *request, enum message_type expected,
             struct message *reply)
{
    uint64_t timeout_s = expected == MESSAGE_REPORT ? REPORT_TIMEOUT_S : ANSWER_TIMEOUT_S;
    uint64_t deadline_ns = monotonic_ns() + timeout_s * NS_PER_S;
    zmq_pollitem_t item = { .socket = link->socket, .events = ZMQ_POLLIN };
    int result = socket_send(link->socket, NULL, request);

    while (result == 0 && (result = receive_reply(link, request, reply)) == -EAGAIN) {
        if (zmq_poll(&item, 1, LIVENESS_CHECK_MS) == 0 && !link_is_alive(link))
            result = -ECONNRESET;
        else
            result = milliseconds_until(deadline_ns) ? 0 : -ETIMEDOUT;
    }
    if (result == 0 && reply->type == expected)
        return 0;
    log_error("the collector at %s failed: %s", link->endpoint,
              result == -EPROTONOSUPPORT       ? "it belongs to another version of carm; restart it"
              : result                         ? strerror(-result)
              : reply->type == MESSAGE_REFUSAL ? reply->text
                                               : "its answer made no sense");
    if (result == 0)
        message_release(reply);
    return -1;
}

bool link_deliver(struct snapshot *snapshot, void *link)
{
    struct message ack;

    if (link_ask(link, &(struct message){ .type = MESSAGE_SNAPSHOT, .snapshot = *snapshot },
                 MESSAGE_ACK, &ack))
        return false;
    message_release(&ack);
    return true;
}

void link_tell(struct link *link, const struct message *message)
{
    socket_send(link->socket, NULL, message);
}

void link_wait(struct link *link, int fd, long timeout_ms)
{
    zmq_pollitem_t items[] = {
        { .socket = link->socket, .events = ZMQ_POLLIN },
        { .fd = fd, .events = ZMQ_POLLIN },
    };
    struct message stray;

    zmq_poll(items, 2, timeout_ms);
    while (receive_reply(link, NULL, &stray) == 0)
        message_release(&stray);
}
