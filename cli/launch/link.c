#include "cli/launch/link.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

#include "cli/launch/own_journal.h"
#include "common/base/clock.h"
#include "common/base/limits.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/wire/endpoint.h"
#include "common/wire/socket.h"
#include "common/wire/user_key.h"

enum {
    GREETING_TIMEOUT_S = 10, /* over TCP, where nothing else tells whether a collector is there */
    ANSWER_TIMEOUT_S = 60,
    REPORT_TIMEOUT_S = 600, /* storing a large run on a slow file system */
    LIVENESS_CHECK_MS = 500,
    PRIVATE_STARTS_MAX = 20,
};

static bool socket_is_served(const char *endpoint)
{
    return endpoint && endpoint_is_served(endpoint + strlen(IPC_SCHEME));
}

static bool is_stale(const struct message *reply, const struct message *request)
{
    if (reply->type == MESSAGE_ADDRESS)
        return !request || request->type != MESSAGE_ASK_ADDRESS;
    return reply->type == MESSAGE_ACK && (!request || request->type != MESSAGE_SNAPSHOT ||
                                          request->snapshot.sequence != reply->ack.sequence);
}

bool link_is_direct(const struct link *link)
{
    return link->endpoint && !*link->endpoint;
}

/* `request` may be NULL. */
static bool is_answer_to(const struct message *request, const struct message *message)
{
    return message->type != MESSAGE_BACKEND_FAILED && !is_stale(message, request);
}

/* Takes note of a message that answers nothing, and releases it. */
static void set_aside(struct link *link, struct message *message)
{
    if (message->type == MESSAGE_BACKEND_FAILED && !link->backend_failure)
        link->backend_failure = strdup(message->text);
    message_release(message);
}

/* As socket_receive, for what answers `request`. */
static int receive_reply(struct link *link, const struct message *request, struct message *reply)
{
    for (;;) {
        int result = socket_receive(link->socket, NULL, reply);

        if (result || is_answer_to(request, reply))
            return result;
        set_aside(link, reply);
    }
}

static int exchange_directly(struct link *link, const struct message *request, unsigned timeout_s,
                             struct message *reply)
{
    int result = private_collector_send(&link->private_collector, request);

    if (result)
        return result;
    for (;;) {
        result = private_collector_receive(&link->private_collector, timeout_s, reply);
        if (result || is_answer_to(request, reply))
            return result;
        set_aside(link, reply);
    }
}

static int exchange(struct link *link, const struct message *request, unsigned timeout_s,
                    struct message *reply)
{
    if (link_is_direct(link))
        return exchange_directly(link, request, timeout_s, reply);
    uint64_t deadline_ns = monotonic_ns() + timeout_s * NS_PER_S;
    zmq_pollitem_t item = { .socket = link->socket, .events = ZMQ_POLLIN };
    int result = socket_send(link->socket, NULL, request);

    if (result)
        return result;
    while ((result = receive_reply(link, request, reply)) == -EAGAIN) {
        if (zmq_poll(&item, 1, LIVENESS_CHECK_MS) == 0 && !endpoint_is_tcp(link->endpoint) &&
            !socket_is_served(link->endpoint))
            return -ECONNRESET;
        if (milliseconds_until(deadline_ns) == 0)
            return -ETIMEDOUT;
    }
    return result;
}

static const char *describe_failure(int result, const struct message *reply)
{
    if (result == -EPROTONOSUPPORT)
        return "it belongs to another version of carm; restart it";
    if (result)
        return strerror(-result);
    return reply->type == MESSAGE_REFUSAL ? reply->text : "its answer made no sense";
}

/* Takes the result of an exchange. */
static int expect(const struct link *link, int result, enum message_type expected,
                  struct message *reply)
{
    if (result == 0 && reply->type == expected)
        return 0;
    log_error("the collector%s%s failed: %s", *link->endpoint ? " at " : "", link->endpoint,
              describe_failure(result, reply));
    if (result == 0)
        message_release(reply);
    return -ECOMM;
}

int link_ask(struct link *link, const struct message *request, enum message_type expected,
             struct message *reply)
{
    unsigned timeout_s = expected == MESSAGE_REPORT ? REPORT_TIMEOUT_S : ANSWER_TIMEOUT_S;

    return expect(link, exchange(link, request, timeout_s, reply), expected, reply);
}

static int ask_address(struct link *link, const char *listen)
{
    struct collector_address *address = &link->address;
    struct message request = { .type = MESSAGE_ASK_ADDRESS,
                               .address_request.listen = (char *)listen },
                   reply;
    bool is_tcp = endpoint_is_tcp(link->endpoint);

    if (link->private_collector.pid)
        request.address_request.key = address->key;
    int result = exchange(link, &request, is_tcp ? GREETING_TIMEOUT_S : ANSWER_TIMEOUT_S, &reply);
    if (is_tcp && (result == -ETIMEDOUT || result == -EAGAIN))
        return -ECONNREFUSED;
    result = expect(link, result, MESSAGE_ADDRESS, &reply);
    if (result)
        return result;
    free(address->results_dir);
    free(address->network);
    *address = (struct collector_address){ strdup(reply.address.results_dir),
                                           strdup(reply.address.network), reply.address.key };
    message_release(&reply);
    return address->results_dir && address->network ? 0 : -ENOMEM;
}

int link_open_network(struct link *link, const char *listen)
{
    return ask_address(link, listen);
}

bool link_is_connected(const struct link *link)
{
    return link_is_direct(link) ? link->private_collector.pid > 0 : link->socket != NULL;
}

bool link_is_alive(struct link *link)
{
    if (link->own_journal)
        return true;
    if (link_is_direct(link))
        return link_is_connected(link) && !private_collector_has_died(&link->private_collector);
    return endpoint_is_tcp(link->endpoint) ? ask_address(link, "") == 0
                                           : socket_is_served(link->endpoint);
}

/* A thread that has been joined can still count for a moment, so a process gets room of its own. */
const char *link_find_shortage(void)
{
    return limits_find_shortage(
        (struct needs){ .processes = 1, .threads = 2, .descriptors = 12, .megabytes = 8 });
}

static int check_room_to_reach(const char *endpoint)
{
    const char *shortage = link_find_shortage();

    if (!shortage)
        return 0;
    log_error("cannot connect to %s: %s is too low for ZeroMQ", endpoint, shortage);
    log_hint("raise that limit, or leave out --collector and CARM_COLLECTOR");
    return -EAGAIN;
}

/* A new socket has nothing queued for a collector that has gone. */
static int connect_anew(struct link *link)
{
    const int no_linger = 0;
    bool is_tcp = endpoint_is_tcp(link->endpoint);
    struct key_pair pair;

    if (link_is_direct(link))
        return 0;
    if (is_tcp && user_key_make_pair(&link->address.key, &pair) != 0)
        return -EINVAL;
    if (link->socket)
        zmq_close(link->socket);
    if (!link->context)
        link->context = zmq_ctx_new();
    link->socket = zmq_socket(link->context, ZMQ_DEALER);
    zmq_setsockopt(link->socket, ZMQ_LINGER, &no_linger, sizeof(no_linger));
    if ((!is_tcp || key_secure_client(&pair, zmq_setsockopt, link->socket) == 0) &&
        zmq_connect(link->socket, link->endpoint) == 0)
        return 0;
    log_error("cannot connect to %s: %s", link->endpoint, zmq_strerror(errno));
    return -ECOMM;
}

static int choose_tcp(struct link *link)
{
    struct tcp_endpoint parsed;
    int result = endpoint_parse_tcp(link->endpoint, &parsed);

    if (result)
        return result;
    if (!parsed.port) {
        log_error("%s has no port; add the one that carmd printed", link->endpoint);
        return -EINVAL;
    }
    return user_key_load(&link->address.key, false);
}

static int choose_named(struct link *link, const char *endpoint)
{
    int result = check_room_to_reach(endpoint);

    if (result)
        return result;
    link->endpoint = strdup(endpoint);
    if (!link->endpoint)
        return -ENOMEM;
    if (endpoint_is_tcp(endpoint))
        return choose_tcp(link);
    if (!endpoint_path(endpoint))
        return -EINVAL;
    return socket_is_served(endpoint) ? 0 : -ECONNREFUSED;
}

static int choose_by_folder(struct link *link, const char *results_dir, const char *workspace)
{
    link->endpoint = endpoint_for_results(results_dir, !workspace && !link->wants_direct);
    if (socket_is_served(link->endpoint) && !link_find_shortage())
        return 0;
    if (!workspace && !link->wants_direct)
        return -ECONNREFUSED;
    free(link->endpoint);
    link->endpoint =
        link->wants_direct ? strdup("") : text_format(IPC_SCHEME "%s/collector", workspace);
    if (!link->endpoint)
        return -ENOMEM;
    return private_collector_start(&link->private_collector, link->endpoint, results_dir);
}

int link_open(struct link *link, const char *endpoint, const char *results_dir,
              const char *workspace)
{
    int result =
        endpoint ? choose_named(link, endpoint) : choose_by_folder(link, results_dir, workspace);

    if (result)
        return result;
    log_debug("%s collector at %s", link->private_collector.pid ? "private" : "shared",
              link_is_direct(link) ? "the other end of a socket pair" : link->endpoint);
    result = connect_anew(link);
    if (result)
        return result;
    return ask_address(link, "");
}

int link_open_for_results(struct link *link, const char *endpoint, const char *chosen_dir,
                          const char *workspace)
{
    char *results_dir = NULL;

    if (chosen_dir || !endpoint) {
        results_dir = results_prepare_root(chosen_dir, "--output-dir");
        if (!results_dir)
            return -EIO;
    }
    int result = link_open(link, endpoint, results_dir, workspace);
    if (result == -ECONNREFUSED && endpoint) {
        log_error("no collector listens at %s%s", endpoint,
                  endpoint_is_tcp(endpoint) ? ", or it has another key" : "");
        log_hint("start 'carmd --listen %s', or leave out --collector and CARM_COLLECTOR",
                 endpoint);
    }
    if (result == 0 && chosen_dir && strcmp(link->address.results_dir, results_dir) != 0)
        log_warning("--output-dir is not used: the collector at %s stores results in %s",
                    link->endpoint, link->address.results_dir);
    free(results_dir);
    return result;
}

bool link_can_revive(const struct link *link)
{
    return private_collector_has_died(&link->private_collector) &&
           link->private_collector.starts < PRIVATE_STARTS_MAX;
}

int link_revive(struct link *link, const char *listen)
{
    struct private_collector *collector = &link->private_collector;
    const char *port = strrchr(link->address.network ?: "", ':');
    struct tcp_endpoint asked;
    char same[sizeof(asked.host) + 32] = "";

    log_warning("the collector has died; starting another");
    if (port && endpoint_parse_tcp(listen, &asked) == 0)
        snprintf(same, sizeof(same), TCP_SCHEME "%s%s", asked.host, port);
    private_collector_stop(collector);
    int result = private_collector_start(collector, link->endpoint, link->address.results_dir);
    if (result)
        return result;
    result = connect_anew(link);
    if (result)
        return result;
    return ask_address(link, same);
}

void link_suspend(struct link *link)
{
    if (link->socket)
        zmq_close(link->socket);
    if (link->context)
        zmq_ctx_term(link->context);
    link->socket = link->context = NULL;
    private_collector_stop(&link->private_collector);
}

int link_resume(struct link *link)
{
    if (link_is_direct(link))
        return private_collector_start(&link->private_collector, "", link->address.results_dir);
    int result = check_room_to_reach(link->endpoint);
    if (result)
        return result;
    return connect_anew(link);
}

void link_close(struct link *link)
{
    link_suspend(link);
    free(link->endpoint);
    free(link->address.results_dir);
    free(link->address.network);
    free(link->backend_failure);
    *link = (struct link){ 0 };
}

int link_deliver(struct link *link, const struct snapshot *snapshot)
{
    const struct message message = { .type = MESSAGE_SNAPSHOT, .snapshot = *snapshot };
    struct message ack;

    if (link->own_journal)
        return own_journal_append(*link->own_journal, &message);
    int result = link_ask(link, &message, MESSAGE_ACK, &ack);
    if (result)
        return result;
    link->left_out_rows |= !ack.ack.is_taken;
    message_release(&ack);
    return 0;
}

void link_tell(struct link *link, const struct message *message)
{
    if (link->socket)
        socket_send(link->socket, NULL, message);
}

void link_wait(struct link *link, int fd, long timeout_ms)
{
    zmq_pollitem_t items[] = {
        { .socket = link->socket, .events = ZMQ_POLLIN },
        { .fd = fd, .events = ZMQ_POLLIN },
    };
    struct message stray;

    if (!link->socket) {
        poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, (int)timeout_ms);
        return;
    }
    zmq_poll(items, 2, timeout_ms);
    while (receive_reply(link, NULL, &stray) == 0)
        message_release(&stray);
}
