#include "preload/ledger/rows.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/ledger/writer.h"

THREAD_LOCAL char rows_lock_token;

static uint32_t scatter(uint32_t number)
{
    return number * 0x9e3779b1U >> 16;
}

/* A region's row belongs to a thread. A site's row serves every thread that uses the table. */
static uint32_t bucket_for(uint32_t key, uint32_t parent_offset, uint32_t thread_offset)
{
    uint32_t owner = key >= SITE_CAPACITY ? thread_offset : 0;

    return scatter(key + scatter(parent_offset ^ owner << 1)) % ROW_BUCKETS;
}

static uint32_t bucket_of(const struct ledger_row *row)
{
    return bucket_for(row->key, row->parent_offset, row->thread_offset);
}

/* It takes a key, since a whole row is too large to clear at each boundary of a region. */
static struct ledger_row *find_below_path(const struct row_table *rows, uint32_t key)
{
    uint32_t parent = ledger_offset_of(rows->path), thread = ledger_offset_of(rows->thread);
    struct ledger_row *row = ledger_row_at(rows->row_buckets[bucket_for(key, parent, thread)]);

    while (row && (row->key != key || row->parent_offset != parent ||
                   (key >= SITE_CAPACITY && row->thread_offset != thread)))
        row = ledger_row_at(row->next_in_bucket);
    return row;
}

static struct ledger_row below_path(const struct row_table *rows, enum row_kind kind, uint32_t key)
{
    return (struct ledger_row){ .thread_offset = ledger_offset_of(rows->thread),
                                .parent_offset = ledger_offset_of(rows->path),
                                .key = key,
                                .kind = rows->hides_new_rows ? ROW_KIND_COUNT : kind };
}

static struct ledger_row *add(struct row_table *rows, struct ledger_row *wanted, const char *name,
                              size_t length)
{
    uint32_t *bucket = &rows->row_buckets[bucket_of(wanted)];

    wanted->next_in_bucket = *bucket;
    wanted->first_ns = wanted->last_ns = monotonic_ns();
    struct ledger_row *row = ledger_add_row(wanted, name, length);
    if (row)
        *bucket = ledger_offset_of(row);
    rows->has_new_rows = true;
    return row;
}

struct ledger_row *rows_of_region(struct row_table *rows, uint32_t number, const char *name,
                                  size_t length)
{
    struct ledger_row *row = find_below_path(rows, SITE_CAPACITY + number);

    if (row)
        return row;
    struct ledger_row wanted = below_path(rows, ROW_REGION, SITE_CAPACITY + number);
    return add(rows, &wanted, name, length);
}

const struct ledger_row *rows_next_of_region(const struct row_table *rows, uint32_t number,
                                             const struct ledger_row *earlier)
{
    uint32_t bucket = earlier ? bucket_of(earlier) : 0, thread = ledger_offset_of(rows->thread);
    uint32_t offset = earlier ? earlier->next_in_bucket : rows->row_buckets[0];

    for (;;) {
        const struct ledger_row *row = ledger_row_at(offset);

        if (row && row->key == SITE_CAPACITY + number && row->thread_offset == thread)
            return row;
        if (!row && ++bucket == ROW_BUCKETS)
            return NULL;
        offset = row ? row->next_in_bucket : rows->row_buckets[bucket];
    }
}

struct ledger_row *rows_add_whole(struct row_table *rows)
{
    struct ledger_row row = below_path(rows, ROW_WHOLE, 0);

    return ledger_add_row(&row, WHOLE_ROW_NAME, strlen(WHOLE_ROW_NAME));
}

site_id rows_site_id(struct row_table *rows, const struct site *site, bool is_waiting)
{
    site_id *bucket = &rows->site_buckets[scatter(site->function + site->loop) % SITE_BUCKETS];

    for (site_id id = *bucket; id != NO_SITE; id = rows->sites[id].next) {
        const struct site *known = &rows->sites[id].site;

        if (known->function == site->function && known->loop == site->loop &&
            known->path == site->path && known->build_id == site->build_id)
            return id;
    }
    if (rows->site_count + 1 == SITE_CAPACITY) {
        ledger_add_notice(NOTICE_TOO_MUCH_CODE, "", 0, "");
        return NO_SITE;
    }
    rows->sites[++rows->site_count] =
        (struct site_entry){ .site = *site, .next = *bucket, .is_waiting = is_waiting };
    *bucket = (site_id)rows->site_count;
    return *bucket;
}

static struct ledger_row *add_at_site(struct row_table *rows, site_id id)
{
    const struct site *site = &rows->sites[id].site;
    struct ledger_row wanted = below_path(rows, ROW_CODE, id);
    char name[REGION_NAME_MAX + 1] = WAITING_SITE_NAME;

    if (site->function == MPI_START_SITE_FUNCTION)
        strcpy(name, MPI_START_SITE_NAME);
    size_t length = site->path ? site_format(site, name) : strlen(name);

    wanted.is_busy = true;
    struct ledger_row *row = add(rows, &wanted, name, length);
    if (!row)
        ledger_add_notice(NOTICE_LEDGER_FULL, "", 0, "");
    return row;
}

struct ledger_row *rows_find_at_site(struct row_table *rows, site_id site)
{
    struct site_entry *known = &rows->sites[site];
    struct ledger_row *row = find_below_path(rows, site);

    known->last_path = rows->path;
    known->last_row = row ? row : add_at_site(rows, site);
    return known->last_row;
}

void rows_add_time(struct row_table *rows, site_id site, struct sampled_time time)
{
    struct ledger_row *row = rows_at_site(rows, site);

    if (!row)
        return;
    ledger_entry_begin_change(&row->entry);
    if (row->calls == 0)
        row->first_ns = time.end_ns - time.duration_ns;
    row->last_ns = row->calls ? MAX(row->last_ns, time.end_ns) : time.end_ns;
    row->calls += time.samples;
    row->totals.time_ns += time.duration_ns;
    if (rows->sites[site].is_waiting)
        row->totals.waiting_ns += time.duration_ns;
    else if (time.in_kernel)
        row->totals.kernel_ns += time.duration_ns;
    ledger_entry_end_change(&row->entry);
}
