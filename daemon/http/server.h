/* The HTTP server: checks each request, and hands it to its route. */
#pragma once

#include <netinet/in.h>

struct dashboard;

/* Listens at `host`, on `port` or the next free one, and sets `address` to where. The caller calls
 * mg_stop. NULL after logging the cause and the remedy. */
struct mg_context *server_start(struct dashboard *dashboard, const char *host, int port,
                                struct sockaddr_in *address);
