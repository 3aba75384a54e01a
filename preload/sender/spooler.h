/* Keeps a process's totals in a file for as long as no collector has them. One thread uses it. */
#pragma once

#include "common/ledger/reader.h"
#include "preload/sender/route.h"

struct spooler {
    const char *folder; /* borrowed; empty: never spool */
    struct introduction *introduction;
    char path[PATH_MAX]; /* of its file, or empty */
};

/* Replaces the file with all that the ledger holds. It takes its sequence numbers from `reader`, so
 * that a collector can tell whether the file or a snapshot is newer. */
void spooler_save(struct spooler *spooler, struct ledger_reader *reader, enum process_state state);

void spooler_discard(struct spooler *spooler);
