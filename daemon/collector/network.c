#include "daemon/collector/network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/wire/message.h"
#include "common/wire/user_key.h"

enum {
    LINGER_MS = 1000,
    BACKLOG = 16384,
    QUEUED_PER_PEER = 4,
    /* A ROUTER drops what does not fit, and a sender may read no acknowledgement until it has sent
     * a snapshot for each process of its host. Only replies that wait take memory. */
    REPLIES_PER_PEER = 8192,
    ADDRESSES_MAX = 8,
    KEEPALIVE_IDLE_S = 60, /* frees the descriptors of hosts that went down */
};

/* A peer has 26 kB of buffers by default, though its large messages bypass them. A libzmq that was
 * built without its draft options refuses these two, and keeps the default. */
enum { DRAFT_IN_BATCH_SIZE = 101, DRAFT_OUT_BATCH_SIZE = 102, BUFFER_BYTES_PER_PEER = 1024 };

static int set_number(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof(value)) == 0 ? 0 : -errno;
}

void *network_make_router(void *context)
{
    const int64_t largest_message = MESSAGE_TO_COLLECTOR_MAX;
    void *socket = zmq_socket(context, ZMQ_ROUTER);

    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest_message, sizeof(largest_message));
    set_number(socket, ZMQ_LINGER, LINGER_MS);
    set_number(socket, ZMQ_BACKLOG, BACKLOG);
    set_number(socket, ZMQ_RCVHWM, QUEUED_PER_PEER);
    set_number(socket, ZMQ_SNDHWM, REPLIES_PER_PEER);
    set_number(socket, DRAFT_IN_BATCH_SIZE, BUFFER_BYTES_PER_PEER);
    set_number(socket, DRAFT_OUT_BATCH_SIZE, BUFFER_BYTES_PER_PEER);
    return socket;
}

/* Without a gate, CURVE would admit any client that knows the public key. */
static int secure(struct network *network, void *context, const struct key_pair *pair)
{
    network->gate = zmq_socket(context, ZMQ_REP);
    network->socket = network_make_router(context);
    set_number(network->gate, ZMQ_LINGER, 0);
    set_number(network->socket, ZMQ_TCP_KEEPALIVE, 1);
    set_number(network->socket, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_IDLE_S);
    if (!zmq_z85_decode(network->public_key, pair->public_key))
        return -EINVAL;
    if (zmq_bind(network->gate, "inproc://zeromq.zap.01") != 0 ||
        zmq_setsockopt(network->socket, ZMQ_CURVE_SECRETKEY, pair->secret_key, KEY_Z85_SIZE) != 0)
        return -errno;
    return set_number(network->socket, ZMQ_CURVE_SERVER, 1);
}

/* A request of the ZeroMQ Authentication Protocol has these frames. */
enum { ZAP_REQUEST_ID = 1, ZAP_MECHANISM = 5, ZAP_CLIENT_KEY, ZAP_FRAME_COUNT };

struct zap_frame {
    char bytes[256];
    int size;
};

/* Returns how many frames came, which is 0 if no request waits. It keeps the first ones. */
static size_t receive_zap_request(void *gate, struct zap_frame frames[ZAP_FRAME_COUNT])
{
    int has_more = 1;
    size_t count = 0, option_size = sizeof(has_more);

    while (has_more) {
        struct zap_frame frame = { 0 };

        frame.size = zmq_recv(gate, frame.bytes, sizeof(frame.bytes) - 1, ZMQ_DONTWAIT);
        if (frame.size < 0)
            break;
        if (count < ZAP_FRAME_COUNT)
            frames[count] = frame;
        count++;
        zmq_getsockopt(gate, ZMQ_RCVMORE, &has_more, &option_size);
    }
    return count;
}

int network_admit_one(struct network *network)
{
    struct zap_frame frames[ZAP_FRAME_COUNT] = { 0 };

    if (!network->gate || receive_zap_request(network->gate, frames) == 0)
        return 0;
    bool has_key = strcmp(frames[ZAP_MECHANISM].bytes, "CURVE") == 0 &&
                   frames[ZAP_CLIENT_KEY].size == KEY_BYTES &&
                   sodium_memcmp(frames[ZAP_CLIENT_KEY].bytes, network->public_key, KEY_BYTES) == 0;
    const char *reply[] = {
        "1.0", frames[ZAP_REQUEST_ID].bytes, has_key ? "200" : "400", "", "", ""
    };
    for (size_t i = 0; i < ARRAY_LENGTH(reply); i++)
        zmq_send(network->gate, reply[i], strlen(reply[i]),
                 i + 1 < ARRAY_LENGTH(reply) ? ZMQ_SNDMORE : 0);
    return 1;
}

/* libzmq binds to interfaces and numbers, but not to the names of hosts. */
static int bind_at(const struct network *network, const char *host, unsigned port)
{
    struct addrinfo *found = NULL;
    char endpoint[160];

    if (strcmp(host, "*") != 0 && !if_nametoindex(host) &&
        getaddrinfo(host, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &found) == 0)
        host = inet_ntoa(((struct sockaddr_in *)found->ai_addr)->sin_addr);
    snprintf(endpoint, sizeof(endpoint), TCP_SCHEME "%s:%u", host, port);
    if (found)
        freeaddrinfo(found);
    return zmq_bind(network->socket, endpoint) == 0 ? 0 : -errno;
}

/* A host's name often resolves to its loopback address, or not at all on compute nodes. */
static char *list_addresses(unsigned port)
{
    char list[ADDRESSES_MAX * 32] = "", *end = list;
    struct ifaddrs *interfaces = NULL;
    size_t count = 0;

    getifaddrs(&interfaces);
    for (const struct ifaddrs *next = interfaces; next && count < ADDRESSES_MAX;
         next = next->ifa_next) {
        if (next->ifa_addr && next->ifa_addr->sa_family == AF_INET &&
            (next->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP) {
            end += sprintf(end, "%s" TCP_SCHEME "%s:%u", count ? "," : "",
                           inet_ntoa(((struct sockaddr_in *)next->ifa_addr)->sin_addr), port);
            count++;
        }
    }
    freeifaddrs(interfaces);
    return count ? strdup(list) : text_format(TCP_SCHEME "127.0.0.1:%u", port);
}

static int find_addresses(struct network *network)
{
    char bound[160];
    size_t size = sizeof(bound);
    struct tcp_endpoint parsed;

    if (zmq_getsockopt(network->socket, ZMQ_LAST_ENDPOINT, bound, &size) != 0)
        return -errno;
    int result = endpoint_parse_tcp(bound, &parsed);
    if (result)
        return result;
    network->port = parsed.port;
    network->addresses =
        strcmp(parsed.host, "0.0.0.0") == 0 ? list_addresses(parsed.port) : strdup(bound);
    return network->addresses ? 0 : -ENOMEM;
}

int network_open(struct network *network, void *context, const struct tcp_endpoint *where,
                 unsigned preferred_port, const struct key *key)
{
    struct key_pair pair;

    int result = user_key_make_pair(key, &pair);
    if (result)
        return result;
    network->key = *key;
    result = secure(network, context, &pair);
    if (result)
        goto fail;
    result = bind_at(network, where->host, where->port ?: preferred_port);
    if (result && !where->port && preferred_port)
        result = bind_at(network, where->host, 0);
    if (result)
        goto fail;
    result = find_addresses(network);
    if (result == 0)
        return 0;
fail:
    log_error("cannot listen at " TCP_SCHEME "%s:%u: %s", where->host, where->port,
              zmq_strerror(-result));
    log_hint("give --listen or CARM_LISTEN an address of this host and a free port");
    network_close(network);
    return result;
}

void network_close(struct network *network)
{
    if (network->socket)
        zmq_close(network->socket);
    if (network->gate)
        zmq_close(network->gate);
    free(network->addresses);
    *network = (struct network){ 0 };
}
