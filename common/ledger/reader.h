/* Turns a ledger into snapshots, while its process writes to it or after. One thread uses it. */
#pragma once

#include "common/ledger/ledger.h"
#include "common/wire/message.h"

/* Returns whether the collector acknowledged the snapshot. */
typedef bool snapshot_sender(struct snapshot *snapshot, void *context);

struct ledger_reader {
    const struct ledger_header *ledger;
    size_t readable; /* bytes; nothing beyond is touched, whatever the ledger claims */
    uint64_t next_sequence;
    /* The version of each entry that the collector has. The owner frees the array. */
    uint32_t *delivered_versions;
    size_t entry_count;
};

/* Sends what changed since the last acknowledged snapshots, in at least one new one. Only the last
 * of them carries `state`. Returns whether everything was acknowledged. */
bool ledger_send_changes(struct ledger_reader *reader, enum process_state state,
                         snapshot_sender *send, void *context);

/* Makes the next snapshots hold every row and notice again. */
void ledger_reader_start_over(struct ledger_reader *reader);
