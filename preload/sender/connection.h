/* The sender's socket to the collector. Snapshots go out in rounds, without waiting for each one's
 * acknowledgement. One thread uses it. */
#pragma once

#include "common/wire/message.h"

enum { CONNECTION_CANDIDATES_MAX = 8 };

/* Zeroed while it is not open. */
struct connection {
    void *context;
    /* A collector can have addresses that this host cannot reach. All are tried at once, and the
     * first to answer is kept. */
    struct candidate_endpoint {
        char endpoint[128];
        void *socket; /* NULL while disconnected */
    } candidates[CONNECTION_CANDIDATES_MAX];
    size_t candidate_count;
    struct key_pair keys;
    uint64_t incarnation;
    uint32_t period_ms; /* that the collector last asked for, or 0 */

    /* Of the round under way. */
    uint64_t first_sequence;
    size_t unanswered;
    uint64_t heard_ns; /* monotonic: its start, or its last acknowledgement */
    bool was_refused, was_forgotten;
};

/* Opens the way to the run's collector, whether or not that is there yet. Returns 0,
 * -EHOSTUNREACH if the run has none that this host can reach, or another -errno if libzmq cannot be
 * used. */
int connection_open(struct connection *connection);

/* Disconnects until the next round, and drops what has not been sent. */
void connection_disconnect(struct connection *connection);

void connection_begin_round(struct connection *connection);

/* Numbers the snapshot, and queues it. Returns 0, -ENOMEM or -ENOTCONN. */
int connection_send(struct connection *connection, struct snapshot *snapshot);

enum round_result {
    ROUND_UNDER_WAY,
    ROUND_CONFIRMED,
    ROUND_REFUSED,   /* the collector does not know the run, or has no room */
    ROUND_FORGOTTEN, /* it has lost earlier rounds, and wants everything again */
};

/* Takes in acknowledgements, and waits up to `timeout_ms` for the first. */
enum round_result connection_await(struct connection *connection, long timeout_ms);
