/* A carmd that serves one command of carm, and ends with it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A zeroed one has not been started. */
struct private_collector {
    pid_t pid;    /* 0 while none runs */
    int lifeline; /* it ends when this descriptor closes */
    unsigned starts;
};

/* Returns once it listens: 0, or -1 after logging. */
int private_collector_start(struct private_collector *collector, const char *endpoint,
                            const char *results_dir);

bool private_collector_has_died(const struct private_collector *collector);

/* Waits for it to store what it has, and to end. */
void private_collector_stop(struct private_collector *collector);
