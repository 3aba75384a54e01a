/* This process's ledger. Thread-safe once created; nothing here calls malloc. */
#pragma once

#include "common/ledger/ledger.h"

/* Backs it with a file in `folder` if it can. Returns false if there is not even memory for it. */
bool ledger_create(const char *folder, uint64_t run_id, const struct process_info *process);

struct ledger_header *ledger_header(void);

/* Whether the ledger will outlive the process. */
bool ledger_is_on_file(void);

/* Whether carm profile has ended, and removed the ledger's file. */
bool ledger_was_collected(void);

/* Entries never move or go away. These return NULL when the ledger cannot grow. */
struct ledger_thread *ledger_add_thread(const struct thread_info *info);
struct ledger_row *ledger_add_row(const struct ledger_thread *thread, const char *name,
                                  size_t length, bool outermost);

/* Drops repeats. `region` need not be terminated. */
void ledger_add_notice(enum notice_kind kind, const char *region, size_t length,
                       const char *detail);

/* Takes a last, generous amount of room, and makes no system call after that. */
void ledger_stop_growing(void);

void ledger_forget_parent(void);
