/* The HTTP server. Each connection has a thread of its own and carries one request, so neither a
 * slow client nor a slow answer holds up another. */
#pragma once

#include <netinet/in.h>

#include "daemon/dashboard/http/request.h"

/* Called when a request's headers have come. It either sends an answer, or calls
 * request_await_body and is then called again when the body is there. */
typedef void server_handler(struct request *request);

struct server_options {
    const char *host;
    int port;                                /* if it is busy, the next free one; 0 takes any */
    const char *certificate_path, *key_path; /* NULL without TLS; the first may hold both */
    bool logs_requests;
    server_handler *handle;
    struct dashboard *dashboard; /* which each request gets */
};

struct server {
    struct server_options options;
    struct sockaddr_in address; /* where it listens */
    struct MHD_Daemon *daemon;
};

/* The server must not move afterwards. Returns 0 or -errno, and logs. */
int server_start(struct server *server, const struct server_options *options);

/* Drops the connections, and waits for the handlers that still run. A zeroed server is fine. */
void server_stop(struct server *server);
