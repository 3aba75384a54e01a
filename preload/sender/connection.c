#include "preload/sender/connection.h"

#include <pthread.h>
#include <zmq.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/library.h"

#define ACK_TIMEOUT_NS NS_PER_S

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
    __typeof__(zmq_poll) *zmq_poll;
} zmq;

bool connection_load_library(void)
{
    static const struct library_import imports[] = {
        LIBRARY_IMPORT(zmq, zmq_ctx_new),    LIBRARY_IMPORT(zmq, zmq_ctx_term),
        LIBRARY_IMPORT(zmq, zmq_socket),     LIBRARY_IMPORT(zmq, zmq_close),
        LIBRARY_IMPORT(zmq, zmq_setsockopt), LIBRARY_IMPORT(zmq, zmq_connect),
        LIBRARY_IMPORT(zmq, zmq_send),       LIBRARY_IMPORT(zmq, zmq_recv),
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

bool connection_open(struct connection *connection, const char *endpoint)
{
    const int no_linger = 0, queue_limit = QUEUED_SNAPSHOTS_MAX;

    connection->context = has_room_for_threads() ? zmq.zmq_ctx_new() : NULL;
    if (connection->context)
        connection->socket = zmq.zmq_socket(connection->context, ZMQ_DEALER);
    if (connection->socket) {
        zmq.zmq_setsockopt(connection->socket, ZMQ_LINGER, &no_linger, sizeof(no_linger));
        zmq.zmq_setsockopt(connection->socket, ZMQ_SNDHWM, &queue_limit, sizeof(queue_limit));
    }
    if (!connection->socket || zmq.zmq_connect(connection->socket, endpoint) != 0) {
        connection_close(connection);
        return false;
    }
    machine_detect("", &connection->machine);
    return true;
}

void connection_close(struct connection *connection)
{
    if (connection->socket)
        zmq.zmq_close(connection->socket);
    if (connection->context)
        zmq.zmq_ctx_term(connection->context);
    connection->socket = connection->context = NULL;
}

/* The one reply that matters is known to the byte, so the runtime needs no decoder. */
static bool await(const struct connection *connection, const struct encoded_message *expected)
{
    zmq_pollitem_t item = { .socket = connection->socket, .events = ZMQ_POLLIN };
    uint64_t deadline_ns = monotonic_ns() + ACK_TIMEOUT_NS;
    char reply[32];

    for (long wait_ms; (wait_ms = milliseconds_until(deadline_ns)) > 0;) {
        zmq.zmq_poll(&item, 1, wait_ms);
        int size = zmq.zmq_recv(connection->socket, reply, sizeof(reply), ZMQ_DONTWAIT);
        if ((size_t)size == expected->size && memcmp(reply, expected->bytes, expected->size) == 0)
            return true;
    }
    return false;
}

bool connection_send(struct snapshot *snapshot, void *context)
{
    struct connection *connection = context;
    struct encoded_message sent = { 0 }, ack = { 0 };

    snapshot->machines = &connection->machine;
    snapshot->machine_count = !connection->machine_delivered;
    bool delivered =
        !message_encode(&(struct message){ .type = MESSAGE_SNAPSHOT, .snapshot = *snapshot },
                        &sent) &&
        !message_encode(&(struct message){ .type = MESSAGE_ACK, .sequence = snapshot->sequence },
                        &ack);
    if (delivered) {
        /* If the queue is full, waiting still takes the old acknowledgements that empty it. */
        zmq.zmq_send(connection->socket, sent.bytes, sent.size, ZMQ_DONTWAIT);
        delivered = await(connection, &ack);
    }
    connection->machine_delivered |= delivered;
    free(sent.bytes);
    free(ack.bytes);
    return delivered;
}
