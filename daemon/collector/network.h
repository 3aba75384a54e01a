/* The collector's TCP socket, which only a client with its key can use. */
#pragma once

#include "common/wire/endpoint.h"
#include "common/wire/key.h"

/* A zeroed one is closed. */
struct network {
    void *socket; /* ROUTER */
    void *gate;   /* on which libzmq asks whether to admit a client */
    struct key key;
    uint8_t public_key[KEY_BYTES];
    unsigned port;
    char *addresses; /* the endpoints for other hosts to try, with commas between them */
};

/* Binds at `where`. If that leaves the port open, it takes `preferred_port` if it can. Returns 0,
 * or -errno with the network closed, and logs. */
int network_open(struct network *network, void *context, const struct tcp_endpoint *where,
                 unsigned preferred_port, const struct key *key);
void network_close(struct network *network);

/* Answers one question on the gate. Returns how many it answered: 0 or 1. */
int network_admit_one(struct network *network);

/* A ROUTER socket that bounds what each peer can make it hold. NULL on failure. */
void *network_make_router(void *context);
