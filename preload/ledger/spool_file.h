/* Writes ledgers as a spool file, for totals that no collector has. Nothing here calls malloc. */
#pragma once

#include <limits.h>

#include "common/ledger/board.h"
#include "common/ledger/reader.h"

/* What a first snapshot says of the run, for a collector that nobody has told of it. It borrows its
 * strings from the settings and from `header`, which is NULL for a board's snapshot. */
struct run_request describe_run(const struct ledger_header *header, const struct machine *machine);

/* Sequence numbers rise over all senders and spool files of a host. */
uint64_t next_sequence(void);

struct spool_file {
    uint64_t id;         /* tells it from the run's others */
    char path[PATH_MAX]; /* where it is, or empty */
    bool is_in_results;  /* and not in this host's fallback folder */
    /* Room to work in. */
    char draft_path[PATH_MAX], new_path[PATH_MAX];
    struct ledger_batch batch;
    char encoded[MESSAGE_TO_COLLECTOR_MAX];
};

struct spool_contents {
    const struct mapped_ledger *const *ledgers;
    size_t count;
    const struct board *board;     /* or NULL */
    const struct machine *machine; /* or NULL */
};

/* Replaces the file, all at once. Returns 0, or -errno with the old one kept: -ENOENT if the run
 * has no folder for spool files. */
int spool_file_save(struct spool_file *file, const struct spool_contents *contents);

void spool_file_remove(struct spool_file *file);
