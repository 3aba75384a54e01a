/* The sender: one process for each host and run. It streams the changes of the host's ledgers to
 * the collector, and spools what the collector has not taken for a second. */
#pragma once

#include <signal.h>

#include "preload/sender/watched.h"

/* A signal handler sets it, to have everything saved at once. */
extern volatile sig_atomic_t sender_got_sigterm;

/* Returns when carm profile closes the board or removes the folder; or when no process is left and
 * everything is saved, and then with the board locked against new ones. */
void sender_run(struct watched *watched);
