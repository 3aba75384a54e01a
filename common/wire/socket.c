#include "common/wire/socket.h"

#include <errno.h>
#include <stdlib.h>
#include <zmq.h>

int socket_send(void *socket, const struct peer *peer, const struct message *message)
{
    struct encoded_message encoded;
    int result = message_encode(message, &encoded);

    if (result)
        return result;
    if ((peer && zmq_send(socket, peer->identity, peer->size, ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0) ||
        zmq_send(socket, encoded.bytes, encoded.size, ZMQ_DONTWAIT) < 0)
        result = -errno;
    free(encoded.bytes);
    return result;
}

int socket_receive(void *socket, struct peer *peer, struct message *message)
{
    zmq_msg_t frame;
    int result = -EAGAIN;

    if (peer) {
        int size = zmq_recv(socket, peer->identity, sizeof(peer->identity), ZMQ_DONTWAIT);

        if (size < 0)
            return -EAGAIN;
        peer->socket = socket;
        peer->size = (size_t)size;
    }
    zmq_msg_init(&frame);
    if (zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT) >= 0)
        result = zmq_msg_more(&frame)
                     ? -EBADMSG
                     : message_decode(zmq_msg_data(&frame), zmq_msg_size(&frame), message);
    /* Frames left of this message would be taken for the next sender's identity. */
    while (zmq_msg_more(&frame) && zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT) >= 0)
        continue;
    zmq_msg_close(&frame);
    return result;
}
