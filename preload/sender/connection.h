/* The sender's socket to the collector. One thread uses it. */
#pragma once

#include "preload/sender/route.h"

enum {
    CONNECTION_THREADS = 2, /* that libzmq starts for it */
    CONNECTION_CANDIDATES_MAX = 8,
};

struct connection {
    /* Set by the owner. */
    struct introduction *introduction;
    bool (*keeps_waiting)(uint64_t waited_ns); /* asked every few milliseconds */

    uint32_t period_ms; /* that the collector last asked for, or 0 */
    bool was_forgotten; /* the collector wants all rows again; the owner clears it */

    void *context;
    /* A collector can have addresses that this host cannot reach. All are tried at once, and the
     * first to answer is kept. */
    struct candidate {
        char endpoint[128];
        void *socket; /* NULL while hung up */
    } candidates[CONNECTION_CANDIDATES_MAX];
    size_t candidate_count;
    struct key_pair keys;
    uint64_t incarnation;
    bool is_introduced;
};

bool connection_load_library(void);

/* `endpoints` has commas between them. Succeeds whether or not the collector is there yet. */
bool connection_open(struct connection *connection, const char *endpoints, const struct key *key);
void connection_close(struct connection *connection);

/* Disconnects until the next snapshot. */
void connection_hang_up(struct connection *connection);

/* A snapshot_sender. */
bool connection_send(struct snapshot *snapshot, void *connection);
