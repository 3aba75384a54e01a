#pragma once

#include <sodium.h>
#include <string.h>

/* Fills `hex` with the first digits of the SHA-256 of the NULL-terminated `texts`. `size` is odd,
 * and at most 65. */
static inline void digest_texts(const char *const *texts, char *hex, size_t size)
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_state state;

    crypto_hash_sha256_init(&state);
    for (; *texts; texts++)
        crypto_hash_sha256_update(&state, (const unsigned char *)*texts, strlen(*texts) + 1);
    crypto_hash_sha256_final(&state, digest);
    sodium_bin2hex(hex, size, digest, size / 2);
}
