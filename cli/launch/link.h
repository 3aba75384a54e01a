/* The launcher's connection to a collector, which it starts itself if there is none. */
#pragma once

#include "cli/launch/private_collector.h"
#include "common/wire/message.h"

struct link {
    /* Set before opening: if a private collector is needed, it is a direct one. */
    bool wants_direct;
    char *endpoint; /* empty for a direct collector */
    void *context;
    void *socket;
    struct private_collector private_collector;
    struct collector_address address; /* its strings are owned */
    char *backend_failure;            /* the first that the collector has passed on, or NULL */
    const int *own_journal; /* if set, link_deliver appends to this and needs no collector */
    bool left_out_rows;     /* the collector had no room for a snapshot */
};

/* The limit that leaves no room to connect to any but a direct collector, or NULL. */
const char *link_find_shortage(void);

/* Connects to `endpoint`; if that is NULL, to the user's collector for `results_dir`, or else to a
 * new private one: a direct one, or one in `workspace` unless that is NULL. Returns 0;
 * -ECONNREFUSED, with nothing logged, if no collector is there; or logs and returns another -errno.
 * Either way the caller calls link_close. A zeroed link is closed. */
int link_open(struct link *link, const char *endpoint, const char *results_dir,
              const char *workspace);
void link_close(struct link *link);

/* As link_open, but an absent collector is an error. `chosen_dir` is the user's --output-dir, or
 * NULL. The results folder is then that in the link's address. */
int link_open_for_results(struct link *link, const char *endpoint, const char *chosen_dir,
                          const char *workspace);

/* Gives up the threads and descriptors, and ends a direct collector; its runs stay open. Until
 * link_resume, nothing may be asked and what is told is lost. That logs a failure. */
void link_suspend(struct link *link);
int link_resume(struct link *link);

bool link_is_direct(const struct link *link);

/* False once it is closed, and while it is suspended. */
bool link_is_connected(const struct link *link);

/* Has the collector listen at the TCP endpoint `listen` too. If it cannot, the address stays
 * without a network. Logs any other failure. */
int link_open_network(struct link *link, const char *listen);

/* Whether its private collector has died, and not too often. */
bool link_can_revive(const struct link *link);

/* Starts that collector again, at the same endpoints and with the same key. Logs a failure. */
int link_revive(struct link *link, const char *listen);

/* Over TCP, this can take seconds. */
bool link_is_alive(struct link *link);

/* Sends `request` and waits for a reply of type `expected`, which the caller releases.
 * Returns 0, or logs the cause and returns -ECOMM. */
int link_ask(struct link *link, const struct message *request, enum message_type expected,
             struct message *reply);

/* Sends a snapshot and waits for its acknowledgement. Logs a failure. */
int link_deliver(struct link *link, const struct snapshot *snapshot);

/* Sends a message that a later one will repeat, so that it does not matter if it is lost. */
void link_tell(struct link *link, const struct message *message);

/* Waits until the collector says something unasked, `fd` is readable or the time is up. */
void link_wait(struct link *link, int fd, long timeout_ms);
