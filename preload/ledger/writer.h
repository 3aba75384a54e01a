/* This process's ledger. Thread-safe once created; nothing here calls malloc. */
#pragma once

#include "common/ledger/ledger.h"

/* Makes it in the host's folder or else in memory, from a header that lacks only its magic and
 * `used`. Sets `file_error` to 0, or to the -errno for which it is not on file. Returns 0, or
 * -ENOMEM if there is not even memory for it. */
int ledger_create(const struct ledger_header *header, int *file_error);

/* NULL until it is created. */
struct ledger_header *ledger_header(void);

/* Whether the ledger will outlive the process. */
bool ledger_is_on_file(void);

void ledger_remove_file(void);

/* Entries never move or go away. These return NULL when the ledger cannot grow. A row is a copy of
 * `row`, but for its entry and its name. */
struct ledger_thread *ledger_add_thread(const struct thread_info *info);
struct ledger_row *ledger_add_row(const struct ledger_row *row, const char *name, size_t length);

/* Likewise a copy. */
struct ledger_call *ledger_add_call(const struct ledger_call *call, const char *site);

/* The observation of a code row, which it adds at first. NULL when the ledger cannot grow. */
struct observation *ledger_observation_of(struct ledger_row *row);

/* Between an entry and its distance from the header; 0 and NULL stand for none. */
uint32_t ledger_offset_of(const void *entry);
struct ledger_row *ledger_row_at(uint32_t offset);
struct ledger_call *ledger_call_at(uint32_t offset);

/* Drops repeats. `region` need not be terminated. */
void ledger_add_notice(enum notice_kind kind, const char *region, size_t length,
                       const char *detail);

/* Takes a last, generous amount of room, and makes no system call after that. */
void ledger_stop_growing(void);

void ledger_forget_parent(void);
