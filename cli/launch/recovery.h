/* Gives the collector the last word on this host's processes, from their ledgers and their board.
 * That covers what a crash or a kill kept from the sender, and processes that outlive the command.
 */
#pragma once

#include "cli/launch/link.h"

/* Ends the host's sender first. Returns 0, or logs and returns -errno. */
int recover_ledgers(struct link *link, const char *workspace, uint64_t run_id);
