/* The HTTP server: checks each request, and hands it to its route. */
#pragma once

#include <netinet/in.h>

struct dashboard;

/* Listens at `host`, on `port` or the next free one, and sets `address` to where. It speaks HTTPS
 * if the dashboard has a `tls`. Returns 0, or -1 after logging the cause and the remedy. Either way
 * the caller calls server_stop. */
int server_start(struct dashboard *dashboard, const char *host, int port,
                 struct sockaddr_in *address);

/* Also frees the dashboard's `tls`. */
void server_stop(struct dashboard *dashboard);
