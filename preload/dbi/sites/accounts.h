/* The ledger rows of the sites that a thread has run. One thread at a time adds accounts, and one
 * at a time adds to them. Nothing here calls malloc. */
#pragma once

#include "common/ledger/ledger.h"
#include "common/model/site.h"

/* What goes to no site goes to NO_ACCOUNT, and is in no row. */
typedef uint16_t account_id;
enum { NO_ACCOUNT = 0, ACCOUNT_CAPACITY = 1 << 16, ACCOUNT_BUCKETS = 1 << 11 };

/* Zeroed but for `owner` at the start. */
struct accounts {
    const struct ledger_thread *owner;
    uint32_t count;
    account_id buckets[ACCOUNT_BUCKETS];
    struct account {
        struct site site;
        struct ledger_row *row;
        account_id next;
    } items[ACCOUNT_CAPACITY];
};

/* Finds the site's account, or adds it. */
account_id accounts_find(struct accounts *accounts, const struct site *site);

/* The row to add to, between ledger_entry_begin_change and _end_change; NULL for NO_ACCOUNT. */
static inline struct ledger_row *accounts_row(const struct accounts *accounts, account_id account)
{
    return accounts->items[account].row;
}

/* Adds `duration_ns` that ended at `at_ns`, and counts a sample if it was one. */
void accounts_add_time(struct accounts *accounts, account_id account, uint64_t at_ns,
                       uint64_t duration_ns, bool is_sample);
