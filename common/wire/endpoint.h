/* Where a collector listens. */
#pragma once

#include <stdbool.h>

#define IPC_SCHEME "ipc://"
#define TCP_SCHEME "tcp://"

enum { IPC_PATH_MAX = 107 };

/* The socket's path, borrowed from `endpoint`; NULL, after logging why, unless that is usable. */
const char *endpoint_path(const char *endpoint);

bool endpoint_is_tcp(const char *endpoint);

struct tcp_endpoint {
    char host[100];
    unsigned port; /* 0: any */
};

/* Reads tcp://HOST:PORT, where a port of * or none is any. Returns 0, or logs and returns -EINVAL.
 */
int endpoint_parse_tcp(const char *endpoint, struct tcp_endpoint *parsed);

/* The endpoint of this user's carmd for `results_dir`, an absolute path without links. It lies in
 * a folder that only the user can enter, made here if `create` is set. The caller frees it. NULL if
 * there is no such folder. */
char *endpoint_for_results(const char *results_dir, bool create);

/* Whether a process accepts connections at the socket. */
bool endpoint_is_served(const char *path);
