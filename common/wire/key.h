/* The secret that a collector and its clients share. It is the CURVE secret key of both sides, so
 * each can tell that the other has it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KEY_BYTES = 32, KEY_Z85_SIZE = 41 };

struct key {
    char hex[2 * KEY_BYTES + 1]; /* empty: none */
};

/* The two functions of libzmq that it takes to make a pair, since the runtime loads that itself. */
struct key_tools {
    char *(*z85_encode)(char *text, const uint8_t *bytes, size_t size);
    int (*curve_public)(char *public_key, const char *secret_key);
};

/* As ZeroMQ's socket options take them. */
struct key_pair {
    char secret_key[KEY_Z85_SIZE], public_key[KEY_Z85_SIZE];
};

/* Returns 0, -EINVAL unless the key is 64 hexadecimal digits, or -ENOTSUP if libzmq has no CURVE.
 */
int key_make_pair(const struct key *key, struct key_tools tools, struct key_pair *pair);

typedef int socket_option_setter(void *socket, int option, const void *value, size_t size);

/* Call it before connecting. Returns 0 or -errno; after a failure the socket must not be used. */
int key_secure_client(const struct key_pair *pair, socket_option_setter *set, void *socket);
