#include "daemon/collector/answer.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/frames.h"

/* Peers are copied, so it is known by the address in its socket field. */
static char direct_socket;
const struct peer direct_peer = { .socket = &direct_socket };

static void answer_directly(const struct message *message)
{
    struct encoded_message encoded;

    /* The launcher would wait for an answer that cannot be made. */
    if (message_encode(message, &encoded) != 0) {
        shutdown(STDOUT_FILENO, SHUT_WR);
        return;
    }
    frame_send(STDOUT_FILENO, encoded.bytes, encoded.size);
    free(encoded.bytes);
}

void answer(const struct peer *peer, const struct message *message)
{
    if (peer->socket == direct_peer.socket)
        answer_directly(message);
    else if (peer->socket)
        socket_send(peer->socket, peer, message);
}
