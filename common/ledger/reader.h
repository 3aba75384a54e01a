/* Turns a ledger into snapshots, while its process writes to it or after. One thread uses it. */
#pragma once

#include "common/ledger/ledger.h"
#include "common/wire/message.h"

/* A larger job sends no code rows below its regions: a rank has thousands of them. */
enum { REGION_SITES_RANKS_MAX = 128 };

/* A ledger, and what its reader has found out about its process. */
struct mapped_ledger {
    struct ledger_header *header;
    size_t readable; /* bytes; nothing beyond is touched, whatever the ledger claims */
    enum process_state state;
    uint32_t end_signal;
};

/* Which version of each entry a collector has. A zeroed one has none; the owner frees `entries`. */
struct ledger_versions {
    struct entry_versions {
        uint32_t confirmed, sent;
    } * entries;
    size_t count;
};

/* Room for a snapshot. */
struct ledger_batch {
    struct row rows[SNAPSHOT_ROWS_MAX];
    struct site_evidence evidence[SNAPSHOT_EVIDENCE_MAX];
    size_t evidence_count;
    struct sampled_call calls[SNAPSHOT_ROWS_MAX];
    struct notice notices[SNAPSHOT_NOTICES_MAX];
};

/* Gives the snapshot its sequence number, and passes it on. Returns 0 or -errno. */
typedef int snapshot_sender(struct snapshot *snapshot, void *context);

/* Sends the entries that differ from their confirmed versions, in at least one snapshot. Only the
 * last carries the process's state. If `versions` is NULL it sends all entries, and never calls
 * malloc. Returns 0, -ENOMEM, or the first error of `send`. */
int ledger_send(const struct mapped_ledger *mapped, struct ledger_versions *versions,
                struct ledger_batch *batch, snapshot_sender *send, void *context);

/* The collector has acknowledged all that was last sent. */
void ledger_versions_confirm(struct ledger_versions *versions);

/* The collector has lost it all. */
void ledger_versions_forget(struct ledger_versions *versions);
