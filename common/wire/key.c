#include "common/wire/key.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

int key_make_pair(const struct key *key, struct key_tools tools, struct key_pair *pair)
{
    uint8_t bytes[KEY_BYTES];

    if (strspn(key->hex, "0123456789abcdefABCDEF") != sizeof(key->hex) - 1)
        return -EINVAL;
    for (size_t i = 0; i < KEY_BYTES; i++)
        bytes[i] = (uint8_t)strtoul((char[]){ key->hex[2 * i], key->hex[2 * i + 1], 0 }, NULL, 16);
    if (!tools.z85_encode(pair->secret_key, bytes, sizeof(bytes)) ||
        tools.curve_public(pair->public_key, pair->secret_key) != 0)
        return -ENOTSUP;
    return 0;
}

int key_secure_client(const struct key_pair *pair, socket_option_setter *set, void *socket)
{
    if (set(socket, ZMQ_CURVE_SERVERKEY, pair->public_key, KEY_Z85_SIZE) != 0 ||
        set(socket, ZMQ_CURVE_PUBLICKEY, pair->public_key, KEY_Z85_SIZE) != 0 ||
        set(socket, ZMQ_CURVE_SECRETKEY, pair->secret_key, KEY_Z85_SIZE) != 0)
        return -errno;
    return 0;
}
