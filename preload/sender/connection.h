/* The sender's socket to the collector. One thread uses it. */
#pragma once

#include "common/wire/message.h"

enum { CONNECTION_THREADS = 2 }; /* that libzmq starts for it */

struct connection {
    void *context, *socket;
    struct machine machine;
    bool machine_delivered;
};

bool connection_load_library(void);

/* `connection` is zeroed. Succeeds whether or not the collector is there yet. */
bool connection_open(struct connection *connection, const char *endpoint);
void connection_close(struct connection *connection);

/* A snapshot_sender. Waits a bounded time for the acknowledgement. */
bool connection_send(struct snapshot *snapshot, void *connection);
