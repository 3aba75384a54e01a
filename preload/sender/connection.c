#include "preload/sender/connection.h"

#include <pthread.h>
#include <sys/param.h>
#include <zmq.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/library.h"
#include "common/base/text.h"
#include "common/wire/endpoint.h"

enum { POLL_MS = 20, RECONNECT_MAX_MS = 1000 };

/* Each snapshot repeats what the unacknowledged ones held, so a longer queue gains nothing. */
enum { QUEUED_SNAPSHOTS_MAX = 2 };

static struct {
    __typeof__(zmq_ctx_new) *zmq_ctx_new;
    __typeof__(zmq_ctx_term) *zmq_ctx_term;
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

bool connection_load_library(void)
{
    static const struct library_import imports[] = {
        LIBRARY_IMPORT(zmq, zmq_ctx_new),    LIBRARY_IMPORT(zmq, zmq_ctx_term),
        LIBRARY_IMPORT(zmq, zmq_socket),     LIBRARY_IMPORT(zmq, zmq_close),
        LIBRARY_IMPORT(zmq, zmq_setsockopt), LIBRARY_IMPORT(zmq, zmq_connect),
        LIBRARY_IMPORT(zmq, zmq_send),       LIBRARY_IMPORT(zmq, zmq_recv),
        LIBRARY_IMPORT(zmq, zmq_z85_encode), LIBRARY_IMPORT(zmq, zmq_curve_public),
        LIBRARY_IMPORT(zmq, zmq_poll),
    };

    /* A forked child has it already, and the loader may not be usable there. */
    return zmq.zmq_poll || library_load("libzmq.so.5", imports, ARRAY_LENGTH(imports));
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
    pthread_t threads[CONNECTION_THREADS + 1];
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

static bool dial(const struct connection *connection, struct candidate *candidate)
{
    const int no_linger = 0, queue_limit = QUEUED_SNAPSHOTS_MAX, retry_ms = RECONNECT_MAX_MS;
    void *socket = zmq.zmq_socket(connection->context, ZMQ_DEALER);

    if (!socket)
        return false;
    zmq.zmq_setsockopt(socket, ZMQ_LINGER, &no_linger, sizeof(no_linger));
    zmq.zmq_setsockopt(socket, ZMQ_SNDHWM, &queue_limit, sizeof(queue_limit));
    zmq.zmq_setsockopt(socket, ZMQ_RECONNECT_IVL_MAX, &retry_ms, sizeof(retry_ms));
    if ((text_starts_with(candidate->endpoint, IPC_SCHEME) ||
         key_secure_client(&connection->keys, zmq.zmq_setsockopt, socket)) &&
        zmq.zmq_connect(socket, candidate->endpoint) == 0)
        candidate->socket = socket;
    else
        zmq.zmq_close(socket);
    return candidate->socket;
}

bool connection_open(struct connection *connection, const char *endpoints, const struct key *key)
{
    const struct key_tools tools = { zmq.zmq_z85_encode, zmq.zmq_curve_public };

    if (!text_starts_with(endpoints, IPC_SCHEME) && !key_make_pair(key, tools, &connection->keys))
        return false;
    connection->context = has_room_for_threads() ? zmq.zmq_ctx_new() : NULL;
    while (connection->context && *endpoints &&
           connection->candidate_count < CONNECTION_CANDIDATES_MAX) {
        struct candidate *candidate = &connection->candidates[connection->candidate_count];
        size_t length = strcspn(endpoints, text_starts_with(endpoints, IPC_SCHEME) ? "" : ",");

        text_copy(candidate->endpoint, MIN(length + 1, sizeof(candidate->endpoint)), endpoints);
        connection->candidate_count += dial(connection, candidate);
        endpoints += length + (endpoints[length] == ',');
    }
    if (connection->candidate_count == 0)
        connection_close(connection);
    return connection->candidate_count > 0;
}

void connection_hang_up(struct connection *connection)
{
    for (size_t i = 0; i < connection->candidate_count; i++) {
        if (connection->candidates[i].socket)
            zmq.zmq_close(connection->candidates[i].socket);
        connection->candidates[i].socket = NULL;
    }
}

void connection_close(struct connection *connection)
{
    connection_hang_up(connection);
    if (connection->context)
        zmq.zmq_ctx_term(connection->context);
    connection->context = NULL;
}

static void keep_only(struct connection *connection, size_t index)
{
    struct candidate chosen = connection->candidates[index];

    connection->candidates[index].socket = NULL;
    connection_hang_up(connection);
    connection->candidates[0] = chosen;
    connection->candidate_count = 1;
}

static bool take_ack(void *socket, uint64_t sequence, struct ack *ack)
{
    char reply[64];

    for (int size; (size = zmq.zmq_recv(socket, reply, sizeof(reply), ZMQ_DONTWAIT)) >= 0;) {
        if ((size_t)size <= sizeof(reply) && message_decode_ack(reply, (size_t)size, ack) &&
            ack->sequence == sequence)
            return true;
    }
    return false;
}

static bool exchange(struct connection *connection, const struct encoded_message *sent,
                     uint64_t sequence, struct ack *ack)
{
    zmq_pollitem_t items[CONNECTION_CANDIDATES_MAX] = { 0 };
    size_t count = connection->candidate_count;
    uint64_t start_ns = monotonic_ns();

    for (size_t i = 0; i < count; i++) {
        struct candidate *candidate = &connection->candidates[i];

        if (!candidate->socket && !dial(connection, candidate))
            return false;
        items[i] =
            (zmq_pollitem_t){ .socket = candidate->socket, .events = ZMQ_POLLIN | ZMQ_POLLOUT };
    }
    do {
        zmq.zmq_poll(items, (int)count, POLL_MS);
        for (size_t i = 0; i < count; i++) {
            if ((items[i].revents & ZMQ_POLLOUT) &&
                zmq.zmq_send(items[i].socket, sent->bytes, sent->size, ZMQ_DONTWAIT) >= 0)
                items[i].events = ZMQ_POLLIN;
            if (take_ack(items[i].socket, sequence, ack)) {
                keep_only(connection, i);
                return true;
            }
        }
    } while (connection->keeps_waiting(monotonic_ns() - start_ns));
    return false;
}

bool connection_send(struct snapshot *snapshot, void *context)
{
    struct connection *connection = context;
    struct encoded_message sent;
    struct ack ack;

    introduction_attach(connection->introduction, snapshot, !connection->is_introduced);
    if (message_encode(&(struct message){ .type = MESSAGE_SNAPSHOT, .snapshot = *snapshot }, &sent))
        return false;
    bool was_answered = exchange(connection, &sent, snapshot->sequence, &ack);
    free(sent.bytes);
    if (!was_answered)
        return false;
    connection->period_ms = ack.period_ms;
    connection->was_forgotten =
        connection->incarnation && ack.incarnation != connection->incarnation;
    connection->incarnation = ack.incarnation;
    connection->is_introduced = ack.is_taken && !connection->was_forgotten;
    return connection->is_introduced;
}
