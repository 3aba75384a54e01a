/* Gives the collector the last word of each local process, from its ledger. That covers what a
 * crash, a kill or an exec kept the process from sending. */
#pragma once

#include "cli/launch/link.h"

/* Returns 0, or -1 after logging why the collector did not take a ledger. */
int recover_ledgers(struct link *link, const char *workspace);
