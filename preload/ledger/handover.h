/* Gets a process's ledger, and word of what could not be measured, on their way to the collector.
 * Nothing here calls malloc. */
#pragma once

#include "common/ledger/board.h"
#include "common/ledger/ledger.h"

/* Creates the ledger, as ledger_create does, and sees to a sender. A process that gets no ledger
 * file is noted as not measured until its totals are spooled. Returns 0, or -ENOMEM if it has no
 * ledger. */
int handover_begin(const struct ledger_header *header);

/* Before an exec, and after one that failed. */
void handover_before_exec(void);
void handover_after_failed_exec(void);

/* At exit. Unless carm profile will read the ledger, it waits a bounded time for the sender.
 * Without one, it spools the ledger itself. */
void handover_finish(void);

/* Notes on the board that a process is not measured. Returns what board_add_note does. */
struct board_note *handover_note_unmeasured(const char *process, const char *reason);

/* Notes what killed a child, if any process of the run is measured on this host. */
void handover_note_death(uint32_t pid, uint32_t signal_number);
