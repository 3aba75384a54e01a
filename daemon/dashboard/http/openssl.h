/* The little of OpenSSL that the dashboard uses. It is loaded on first use, so that a carmd without
 * TLS neither needs it nor pays for it. OpenSSL 1.1 and 3 agree on all of this. */
#pragma once

#include <stdbool.h>

struct ssl_context;
struct ssl_connection;

enum { OPENSSL_PEM = 1, OPENSSL_SET_LEAST_VERSION = 123, OPENSSL_TLS_1_2 = 0x0303 };

typedef int openssl_passphrase_source(char *text, int size, int is_writing, void *context);

extern struct openssl {
    const void *(*TLS_server_method)(void);
    struct ssl_context *(*SSL_CTX_new)(const void *method);
    void (*SSL_CTX_free)(struct ssl_context *);
    long (*SSL_CTX_ctrl)(struct ssl_context *, int command, long number, void *pointer);
    void (*SSL_CTX_set_default_passwd_cb)(struct ssl_context *, openssl_passphrase_source *);
    int (*SSL_CTX_use_certificate_chain_file)(struct ssl_context *, const char *path);
    int (*SSL_CTX_use_PrivateKey_file)(struct ssl_context *, const char *path, int format);
    int (*SSL_CTX_check_private_key)(const struct ssl_context *);
    struct ssl_connection *(*SSL_new)(struct ssl_context *);
    void (*SSL_free)(struct ssl_connection *);
    int (*SSL_set_fd)(struct ssl_connection *, int descriptor);
    int (*SSL_accept)(struct ssl_connection *);
    int (*SSL_read)(struct ssl_connection *, void *bytes, int size);
    int (*SSL_write)(struct ssl_connection *, const void *bytes, int size);
    int (*SSL_shutdown)(struct ssl_connection *);
    unsigned long (*ERR_get_error)(void);
    const char *(*ERR_reason_error_string)(unsigned long error);
} openssl;

/* Fills `openssl`, for good. Not thread-safe. */
bool openssl_load(void);
