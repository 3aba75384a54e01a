#include "preload/sender/connection.h"

#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/library.h"
#include "common/base/text.h"
#include "common/wire/endpoint.h"
#include "common/wire/environment.h"
#include "preload/base/kernel.h"
#include "preload/base/settings.h"
#include "preload/ledger/spool_file.h"

enum { ZMQ_THREADS = 2, RECONNECT_MAX_MS = 1000 };

/* libzmq aborts the process when it runs out of descriptors or memory. */
enum { DESCRIPTORS_MIN = 32, ADDRESS_SPACE_MIN = 128 << 20 };

static struct {
    __typeof__(zmq_ctx_new) *zmq_ctx_new;
    __typeof__(zmq_socket) *zmq_socket;
    __typeof__(zmq_close) *zmq_close;
    __typeof__(zmq_setsockopt) *zmq_setsockopt;
    __typeof__(zmq_connect) *zmq_connect;
    __typeof__(zmq_send) *zmq_send;
    __typeof__(zmq_recv) *zmq_recv;
    __typeof__(zmq_z85_encode) *zmq_z85_encode;
    __typeof__(zmq_curve_public) *zmq_curve_public;
    __typeof__(zmq_poll) *zmq_poll;
} zmq;

static int load_library(void)
{
    static const struct library_import imports[] = {
        LIBRARY_IMPORT(zmq, zmq_ctx_new),      LIBRARY_IMPORT(zmq, zmq_socket),
        LIBRARY_IMPORT(zmq, zmq_close),        LIBRARY_IMPORT(zmq, zmq_setsockopt),
        LIBRARY_IMPORT(zmq, zmq_connect),      LIBRARY_IMPORT(zmq, zmq_send),
        LIBRARY_IMPORT(zmq, zmq_recv),         LIBRARY_IMPORT(zmq, zmq_z85_encode),
        LIBRARY_IMPORT(zmq, zmq_curve_public), LIBRARY_IMPORT(zmq, zmq_poll),
    };

    return library_load("libzmq.so.5", imports, ARRAY_LENGTH(imports));
}

static void *wait_for(void *mutex)
{
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
    return NULL;
}

/* libzmq aborts the process if it cannot start its threads, as under a limit on processes or on
 * address space. So one more than it needs is tried first. */
static bool has_room_for_threads(void)
{
    pthread_mutex_t all_started = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[ZMQ_THREADS + 1];
    size_t count = 0;

    pthread_mutex_lock(&all_started);
    while (count < ARRAY_LENGTH(threads) &&
           pthread_create(&threads[count], NULL, wait_for, &all_started) == 0)
        count++;
    pthread_mutex_unlock(&all_started);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return count == ARRAY_LENGTH(threads);
}

/* With commas between them; may be empty. */
static const char *collector_endpoints(void)
{
    const char *collector = settings_value(ENV_COLLECTOR, "");
    const char *network = settings_value(ENV_NETWORK, "");
    bool is_remote = settings_host_is_remote();

    if (!text_starts_with(collector, IPC_SCHEME))
        return collector;
    /* Hosts can share a name, and a container with a name of its own can share the socket. */
    bool sees_socket = access(collector + strlen(IPC_SCHEME), F_OK) == 0;
    if (*network && (is_remote || !sees_socket))
        return network;
    return is_remote && !sees_socket ? "" : collector;
}

/* A queue holds one round at most, since a round that fails ends with a disconnect. After a failure
 * the candidate has no socket. */
static void connect_candidate(const struct connection *connection,
                              struct candidate_endpoint *candidate)
{
    const int no_linger = 0, no_limit = 0, retry_ms = RECONNECT_MAX_MS;
    void *socket = zmq.zmq_socket(connection->context, ZMQ_DEALER);

    if (!socket)
        return;
    zmq.zmq_setsockopt(socket, ZMQ_LINGER, &no_linger, sizeof(no_linger));
    zmq.zmq_setsockopt(socket, ZMQ_SNDHWM, &no_limit, sizeof(no_limit));
    zmq.zmq_setsockopt(socket, ZMQ_RCVHWM, &no_limit, sizeof(no_limit));
    zmq.zmq_setsockopt(socket, ZMQ_RECONNECT_IVL_MAX, &retry_ms, sizeof(retry_ms));
    if ((text_starts_with(candidate->endpoint, IPC_SCHEME) ||
         key_secure_client(&connection->keys, zmq.zmq_setsockopt, socket) == 0) &&
        zmq.zmq_connect(socket, candidate->endpoint) == 0)
        candidate->socket = socket;
    else
        zmq.zmq_close(socket);
}

static int make_keys(struct connection *connection)
{
    const struct key_tools tools = { zmq.zmq_z85_encode, zmq.zmq_curve_public };
    struct key key;

    text_copy(key.hex, sizeof(key.hex), settings_value(ENV_KEY, ""));
    return key_make_pair(&key, tools, &connection->keys);
}

int connection_open(struct connection *connection)
{
    const char *endpoints = collector_endpoints();
    bool is_local = text_starts_with(endpoints, IPC_SCHEME);

    if (!*endpoints)
        return -EHOSTUNREACH;
    if (soft_limit(RLIMIT_NOFILE) < DESCRIPTORS_MIN)
        return -EMFILE;
    if (soft_limit(RLIMIT_AS) < ADDRESS_SPACE_MIN)
        return -ENOMEM;
    int result = load_library();
    if (result == 0 && !is_local)
        result = make_keys(connection);
    if (result)
        return result;
    if (!has_room_for_threads())
        return -EAGAIN;
    connection->context = zmq.zmq_ctx_new();
    if (!connection->context)
        return -ENOMEM;
    while (*endpoints && connection->candidate_count < CONNECTION_CANDIDATES_MAX) {
        struct candidate_endpoint *candidate =
            &connection->candidates[connection->candidate_count++];
        size_t length = strcspn(endpoints, is_local ? "" : ",");

        text_copy(candidate->endpoint, MIN(length + 1, sizeof(candidate->endpoint)), endpoints);
        endpoints += length + (endpoints[length] == ',');
    }
    return 0;
}

void connection_disconnect(struct connection *connection)
{
    for (size_t i = 0; i < connection->candidate_count; i++) {
        if (connection->candidates[i].socket)
            zmq.zmq_close(connection->candidates[i].socket);
        connection->candidates[i].socket = NULL;
    }
}

void connection_begin_round(struct connection *connection)
{
    connection->first_sequence = next_sequence();
    connection->unanswered = 0;
    connection->heard_ns = monotonic_ns();
    connection->was_refused = connection->was_forgotten = false;
    for (size_t i = 0; i < connection->candidate_count; i++) {
        if (!connection->candidates[i].socket)
            connect_candidate(connection, &connection->candidates[i]);
    }
}

int connection_send(struct connection *connection, struct snapshot *snapshot)
{
    struct encoded_message encoded;
    bool is_queued = false;

    snapshot->sequence = next_sequence();
    if (message_encode(&(struct message){ .type = MESSAGE_SNAPSHOT, .snapshot = *snapshot },
                       &encoded) != 0)
        return -ENOMEM;
    for (size_t i = 0; i < connection->candidate_count; i++) {
        void *socket = connection->candidates[i].socket;

        if (socket && zmq.zmq_send(socket, encoded.bytes, encoded.size, ZMQ_DONTWAIT) >= 0)
            is_queued = true;
    }
    free(encoded.bytes);
    connection->unanswered++;
    connection->heard_ns = monotonic_ns();
    return is_queued ? 0 : -ENOTCONN;
}

static void keep_only(struct connection *connection, size_t index)
{
    struct candidate_endpoint chosen = connection->candidates[index];

    connection->candidates[index].socket = NULL;
    connection_disconnect(connection);
    connection->candidates[0] = chosen;
    connection->candidate_count = 1;
}

static void note_ack(struct connection *connection, const struct ack *ack)
{
    connection->unanswered--;
    connection->heard_ns = monotonic_ns();
    connection->period_ms = ack->period_ms;
    if (!ack->is_taken) {
        connection->was_refused = true;
        return;
    }
    if (connection->incarnation && ack->incarnation != connection->incarnation)
        connection->was_forgotten = true;
    connection->incarnation = ack->incarnation;
}

/* Returns whether there were any for this round. */
static bool take_acks(struct connection *connection, void *socket)
{
    bool has_any = false;
    struct ack ack;
    char reply[64];

    for (int size; (size = zmq.zmq_recv(socket, reply, sizeof(reply), ZMQ_DONTWAIT)) >= 0;) {
        if ((size_t)size > sizeof(reply) || message_decode_ack(reply, (size_t)size, &ack) != 0 ||
            ack.sequence < connection->first_sequence || connection->unanswered == 0)
            continue;
        note_ack(connection, &ack);
        has_any = true;
    }
    return has_any;
}

enum round_result connection_await(struct connection *connection, long timeout_ms)
{
    zmq_pollitem_t items[CONNECTION_CANDIDATES_MAX];
    int count = 0;

    for (size_t i = 0; i < connection->candidate_count; i++) {
        if (connection->candidates[i].socket)
            items[count++] = (zmq_pollitem_t){ .socket = connection->candidates[i].socket,
                                               .events = ZMQ_POLLIN };
    }
    if (connection->unanswered)
        zmq.zmq_poll(items, count, timeout_ms);
    for (size_t i = 0; i < connection->candidate_count; i++) {
        if (connection->candidates[i].socket &&
            take_acks(connection, connection->candidates[i].socket))
            keep_only(connection, i);
    }
    if (connection->unanswered)
        return ROUND_UNDER_WAY;
    if (connection->was_forgotten)
        return ROUND_FORGOTTEN;
    return connection->was_refused ? ROUND_REFUSED : ROUND_CONFIRMED;
}
