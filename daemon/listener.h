/* The collector's socket. */
#pragma once

struct listener {
    void *context;
    void *socket;     /* ROUTER */
    const char *path; /* borrowed from the endpoint */
    char *lock_path;
    int lock; /* a descriptor, held while the socket is ours */
};

/* Binds a socket that only this user can use. Returns 0, or -1 after logging the cause and the
 * remedy. Either way the caller calls listener_close. */
int listener_open(struct listener *listener, const char *endpoint);
void listener_close(struct listener *listener);
