#include "preload/dbi/sites/accounts.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/ledger_writer.h"

static struct ledger_row *make_row(const struct accounts *accounts, const struct site *site)
{
    char name[REGION_NAME_MAX + 1] = WAITING_SITE_NAME;
    size_t length = site->path ? site_format(site, name) : strlen(name);
    struct ledger_row *row = ledger_add_row(accounts->owner, name, length, true);

    if (!row)
        return NULL;
    ledger_entry_begin_change(&row->entry);
    row->kind = ROW_CODE;
    row->is_busy = true;
    row->first_ns = row->last_ns = monotonic_ns();
    ledger_entry_end_change(&row->entry);
    return row;
}

account_id accounts_find(struct accounts *accounts, const struct site *site)
{
    account_id *bucket =
        &accounts->buckets[((site->function + site->loop) * 0x9e3779b1U >> 16) % ACCOUNT_BUCKETS];

    for (account_id id = *bucket; id != NO_ACCOUNT; id = accounts->items[id].next) {
        const struct site *known = &accounts->items[id].site;

        if (known->function == site->function && known->loop == site->loop &&
            known->path == site->path && known->build_id == site->build_id)
            return id;
    }
    struct ledger_row *row =
        accounts->count + 1 < ACCOUNT_CAPACITY ? make_row(accounts, site) : NULL;
    if (!row) {
        ledger_add_notice(NOTICE_TOO_MUCH_CODE, "", 0, "");
        return NO_ACCOUNT;
    }
    accounts->items[++accounts->count] = (struct account){ *site, row, *bucket };
    return *bucket = (account_id)accounts->count;
}

void accounts_add_time(struct accounts *accounts, account_id account, uint64_t at_ns,
                       uint64_t duration_ns, bool is_sample)
{
    struct ledger_row *row = accounts_row(accounts, account);

    if (!row)
        return;
    ledger_entry_begin_change(&row->entry);
    if (row->calls == 0)
        row->first_ns = at_ns - duration_ns;
    row->last_ns = row->calls ? MAX(row->last_ns, at_ns) : at_ns;
    row->calls += is_sample;
    row->totals.time_ns += duration_ns;
    ledger_entry_end_change(&row->entry);
}
