/* Sends a collector's message the way that the peer's own came. */
#pragma once

#include "common/wire/socket.h"

/* The launcher at the other end of stdin and stdout, for a collector without sockets. */
extern const struct peer direct_peer;

/* Does nothing for a peer without a socket. A peer that has gone loses the message. */
void answer(const struct peer *peer, const struct message *message);
