/* A carmd that serves one command of carm, and ends with it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/wire/message.h"

/* A zeroed one has not been started. */
struct private_collector {
    pid_t pid;    /* 0 while none runs */
    int lifeline; /* it ends when this descriptor closes */
    unsigned starts;
};

/* Returns once it listens, and logs a failure. With an empty `endpoint` it is a direct one: it
 * has no socket or thread, and hears only what private_collector_send tells it. */
int private_collector_start(struct private_collector *collector, const char *endpoint,
                            const char *results_dir);

/* For a direct one. Both wait, and return 0 or -errno. The caller releases the reply. */
int private_collector_send(const struct private_collector *collector,
                           const struct message *message);
int private_collector_receive(const struct private_collector *collector, unsigned timeout_s,
                              struct message *reply);

bool private_collector_has_died(const struct private_collector *collector);

/* Waits for it to end. It first stores the runs that are open; a direct one leaves them in their
 * journals. */
void private_collector_stop(struct private_collector *collector);
