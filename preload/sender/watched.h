/* The ledgers in the sender's folder that it has not finished with. One thread uses it. */
#pragma once

#include "common/ledger/files.h"

struct watched_ledger {
    char name[32]; /* of its file; empty once it has been handed over */
    struct mapped_ledger mapped;
    struct ledger_versions versions;
    uint64_t ended_ns;  /* monotonic: when its process was first seen to have ended; or 0 */
    bool is_introduced; /* a collector has its machine and its run */
    /* Whether its last totals are in the round under way, with the collector, in the spool file. */
    bool end_is_in_round, end_is_confirmed, end_is_spooled;
    bool is_in_round;
};

struct watched {
    int folder;
    bool keeps_files; /* for carm profile, which reads them again */
    struct board *board;
    struct watched_ledger *ledgers;
    size_t count;
    size_t running; /* as of the last look */
    bool any_calls_exec;
};

/* Takes in the folder's new ledgers, and finds out how each one's process is. */
void watched_look(struct watched *watched);

/* Lets its process exit, and takes its file out of the way. Its totals stay readable. */
void watched_hand_over(struct watched *watched, struct watched_ledger *ledger);

/* Forgets it. The last ledger takes its place. */
void watched_drop(struct watched *watched, struct watched_ledger *ledger);

static inline bool is_handed_over(const struct watched_ledger *ledger)
{
    return !*ledger->name;
}
