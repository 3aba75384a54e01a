/* HTTPS: decrypts connections, and relays them to civetweb on a loopback port. civetweb's own TLS
 * cannot serve, as Debian 12's build of it asks OpenSSL 3 for a function that is gone. */
#pragma once

#include <netinet/in.h>

struct tls;

/* The requests that the server takes at once, and how long it waits for a silent client. */
enum { SERVER_WORKERS = 64, SERVER_PATIENCE_S = 10 };

/* A NULL `key_path` means that the certificate's file has the key. The caller frees it. NULL after
 * logging the cause and the remedy. */
struct tls *tls_new(const char *certificate_path, const char *key_path);

/* Starts to serve `listener`, a bound socket that it takes over. Returns 0 or errno. */
int tls_start(struct tls *tls, int listener, const struct sockaddr_in *plain_server);

/* Drops the open connections. The plain server must have stopped. Freeing NULL is fine. */
void tls_free(struct tls *tls);
