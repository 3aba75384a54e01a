/* The launcher's connection to a collector, which it starts itself if there is none. */
#pragma once

#include <sys/types.h>

#include "common/wire/message.h"

struct link {
    char *endpoint;
    void *context;
    void *socket;
    pid_t private_collector; /* or 0 */
    int lifeline;            /* the private collector ends when this descriptor closes */
    char *backend_failure;   /* the first that the collector has passed on, or NULL */
};

/* Connects to `endpoint`; if that is NULL, to the user's collector for `results_dir`, or else to a
 * new private one in `workspace`. Returns 0, or -1 after logging the cause and the remedy.
 * Either way the caller calls link_close. A zeroed link is closed. */
int link_open(struct link *link, const char *endpoint, const char *results_dir,
              const char *workspace);
void link_close(struct link *link);

bool link_is_alive(const struct link *link);

/* Sends `request` and waits for a reply of type `expected`, which the caller releases.
 * Returns 0, or -1 after logging the cause. */
int link_ask(struct link *link, const struct message *request, enum message_type expected,
             struct message *reply);

/* Sends a snapshot and waits for its acknowledgement, as a snapshot_sender. Logs a failure. */
bool link_deliver(struct snapshot *snapshot, void *link);

/* Sends a snapshot that a later one will repeat, so that it does not matter if it is lost. */
void link_tell(struct link *link, const struct message *message);

/* Waits until the collector says something unasked, `fd` is readable or the time is up. */
void link_wait(struct link *link, int fd, long timeout_ms);
