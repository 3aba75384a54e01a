/* Messages over a ZeroMQ socket, for carm and carmd. The runtime loads libzmq itself. */
#pragma once

#include "common/wire/message.h"

/* Who sent a message to a ROUTER socket. */
struct peer {
    void *socket; /* that it came through, and that an answer takes */
    uint8_t identity[255];
    size_t size;
};

/* Never blocks. `peer` is NULL on a DEALER socket. Returns 0 or -errno. */
int socket_send(void *socket, const struct peer *peer, const struct message *message);

/* Never blocks. Returns -EAGAIN with nothing waiting, or what message_decode returns. */
int socket_receive(void *socket, struct peer *peer, struct message *message);
