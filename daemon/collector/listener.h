/* The collector's sockets. */
#pragma once

#include "daemon/collector/network.h"

struct listener {
    void *context;
    void *socket;     /* ROUTER */
    const char *path; /* borrowed from the endpoint */
    char *lock_path;
    int lock; /* a descriptor, held while the socket is ours */
    struct network network;
    const char *results_dir; /* by which a service remembers its port; borrowed */
};

/* Binds a socket that only this user can use. Returns 0 or -errno, and logs. Either way the caller
 * calls listener_close. */
int listener_open(struct listener *listener, const char *endpoint, const char *results_dir);
void listener_close(struct listener *listener);

/* Opens the TCP socket, unless it is open. A private collector passes a key, and gets a new one if
 * that is empty. A service passes NULL: it has the user's key, and the port that it had last time.
 * Returns 0 or -errno, and logs. */
int listener_open_network(struct listener *listener, const char *endpoint, const struct key *key);
