/* Where a thread's counts go. Each belongs to the path of regions that is open on the thread, and
 * to a site. A path has a row, which includes all below it; and each of its sites has a row.
 *
 * Everything here needs the lock, and nothing calls malloc. */
#pragma once

#include "common/ledger/ledger.h"
#include "common/measurement/site.h"
#include "preload/base/guest.h"

/* What is charged to NO_SITE is in its path's row alone. */
typedef uint16_t site_id;
enum { NO_SITE = 0, SITE_CAPACITY = 1 << 16, SITE_BUCKETS = 1 << 14, ROW_BUCKETS = 1 << 14 };

/* Zeroed at the start. It outlives its thread and serves a later one, so that ten thousand short
 * threads need no more rows for sites outside regions than those that run at once. */
struct row_table {
    const void *_Atomic lock_holder;
    struct ledger_thread *thread;
    struct ledger_row *path; /* the innermost open region's row; NULL for the empty path */
    bool charges_empty_path; /* else what runs outside regions is in no row */
    bool is_read_by_others;  /* so its counters should be ones that any thread can read */
    bool hides_new_rows;
    bool has_new_rows; /* set when one is made, which takes microseconds; its reader clears it */
    uint32_t site_count;
    site_id site_buckets[SITE_BUCKETS];
    uint32_t row_buckets[ROW_BUCKETS]; /* offsets in the ledger */
    struct site_entry {
        struct site site;
        struct ledger_row *last_path, *last_row;
        site_id next;
        bool is_waiting;
    } sites[SITE_CAPACITY];
};

/* Its address tells threads apart. */
extern THREAD_LOCAL char rows_lock_token;

/* A thread may take the lock again, as it must after a signal handler has jumped out of the
 * runtime. It is not counted: one unlock releases it. */
static inline bool rows_try_lock(struct row_table *rows)
{
    const void *holder = NULL;

    return atomic_compare_exchange_strong_explicit(&rows->lock_holder, &holder, &rows_lock_token,
                                                   memory_order_acquire, memory_order_relaxed) ||
           holder == &rows_lock_token;
}

static inline void rows_lock(struct row_table *rows)
{
    while (!rows_try_lock(rows))
        KERNEL_CALL(SYS_sched_yield);
}

static inline void rows_unlock(struct row_table *rows)
{
    atomic_store_explicit(&rows->lock_holder, NULL, memory_order_release);
}

/* The row of the path that is the present one and a region more; `number` tells the thread's region
 * names apart. NULL when the ledger is full. */
struct ledger_row *rows_of_region(struct row_table *rows, uint32_t number, const char *name,
                                  size_t length);

/* Goes through the rows of one name on all paths, from an `earlier` of NULL until it returns NULL.
 */
const struct ledger_row *rows_next_of_region(const struct row_table *rows, uint32_t number,
                                             const struct ledger_row *earlier);

/* A new row for the empty path of the whole thread. NULL when the ledger is full. */
struct ledger_row *rows_add_whole(struct row_table *rows);

/* Finds the site, or adds it. The waiting site has no path. */
site_id rows_site_id(struct row_table *rows, const struct site *site, bool is_waiting);

struct ledger_row *rows_find_at_site(struct row_table *rows, site_id site);

/* The row of the site on the present path, to add to between ledger_entry_begin_change and
 * _end_change. NULL if there is none. */
static inline struct ledger_row *rows_at_site(struct row_table *rows, site_id site)
{
    const struct site_entry *known = &rows->sites[site];

    if (site == NO_SITE || (!rows->path && !rows->charges_empty_path))
        return NULL;
    return known->last_row && known->last_path == rows->path ? known->last_row
                                                             : rows_find_at_site(rows, site);
}

struct sampled_time {
    uint64_t end_ns, duration_ns;
    uint64_t samples;
    bool in_kernel;
};

void rows_add_time(struct row_table *rows, site_id site, struct sampled_time time);
