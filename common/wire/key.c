#include "common/wire/key.h"

#include <stdlib.h>
#include <string.h>
#include <zmq.h>

bool key_make_pair(const struct key *key, struct key_tools tools, struct key_pair *pair)
{
    uint8_t bytes[KEY_BYTES];

    if (strspn(key->hex, "0123456789abcdefABCDEF") != sizeof(key->hex) - 1)
        return false;
    for (size_t i = 0; i < KEY_BYTES; i++)
        bytes[i] = (uint8_t)strtoul((char[]){ key->hex[2 * i], key->hex[2 * i + 1], 0 }, NULL, 16);
    return tools.z85_encode(pair->secret_key, bytes, sizeof(bytes)) &&
           tools.curve_public(pair->public_key, pair->secret_key) == 0;
}

bool key_secure_client(const struct key_pair *pair, socket_option_setter *set, void *socket)
{
    return set(socket, ZMQ_CURVE_SERVERKEY, pair->public_key, KEY_Z85_SIZE) == 0 &&
           set(socket, ZMQ_CURVE_PUBLICKEY, pair->public_key, KEY_Z85_SIZE) == 0 &&
           set(socket, ZMQ_CURVE_SECRETKEY, pair->secret_key, KEY_Z85_SIZE) == 0;
}
