#include "common/ledger/reader.h"

#include <sys/param.h>

#include "common/base/array.h"

/* An entry that changes during this many copies is in a loop of tiny calls, so a torn copy is off
 * by one of them, and its next version repairs that. */
enum { COPY_ATTEMPTS = 64 };

/* No whole entry has an odd version. */
#define UNDELIVERED UINT32_MAX

/* A snapshot being filled, and the versions that its acknowledgement delivers. */
struct batch {
    struct snapshot snapshot;
    struct row rows[SNAPSHOT_ROWS_MAX];
    struct notice notices[SNAPSHOT_NOTICES_MAX];
    struct {
        size_t entry;
        uint32_t version;
    } contents[SNAPSHOT_ROWS_MAX + SNAPSHOT_NOTICES_MAX];
};

/* Returns the version that was copied, or UNDELIVERED if the copy may be torn. */
static uint32_t copy_entry(const struct ledger_entry *entry, void *copy, size_t size)
{
    for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
        uint32_t version = atomic_load_explicit(&entry->version, memory_order_acquire);

        memcpy(copy, entry, size);
        atomic_thread_fence(memory_order_acquire);
        if (version % 2 == 0 &&
            version == atomic_load_explicit(&entry->version, memory_order_relaxed))
            return version;
    }
    return UNDELIVERED;
}

/* The program can scribble on its ledger, so every offset and size is checked. */
static const struct ledger_entry *entry_at(const struct ledger_reader *reader, size_t offset)
{
    size_t used = atomic_load_explicit(&reader->ledger->used, memory_order_acquire);

    used = MIN(used, reader->readable);
    if (offset % LEDGER_ALIGNMENT || offset >= used || used - offset < LEDGER_ALIGNMENT)
        return NULL;
    const struct ledger_entry *entry = (const void *)((const char *)reader->ledger + offset);
    size_t smallest = entry->kind == LEDGER_THREAD ? sizeof(struct ledger_thread)
                      : entry->kind == LEDGER_ROW  ? sizeof(struct ledger_row) + 1
                                                   : sizeof(struct ledger_notice);
    return entry->size >= smallest && entry->size <= used - offset ? entry : NULL;
}

/* Another thread's look at the counters may lag behind the reading that began the call. */
static void add_progress(struct row *row, const struct reading *start,
                         const struct ledger_thread *thread)
{
    struct reading latest = thread->latest;

    if (latest.time_ns <= start->time_ns)
        return;
    latest.uncounted_ns = MAX(latest.uncounted_ns, start->uncounted_ns);
    latest.scaled_ns = MAX(latest.scaled_ns, start->scaled_ns);
    latest.overhead_ps = MAX(latest.overhead_ps, start->overhead_ps);
    for (size_t i = 0; i < EVENT_MAX; i++)
        latest.events[i] = MAX(latest.events[i], start->events[i]);
    reading_add_interval(&row->totals, start, &latest);
    row->last_ns = MAX(row->last_ns, thread->latest_ns);
}

static bool read_row(const struct ledger_reader *reader, const struct ledger_entry *entry,
                     enum process_state state, struct row *row, uint32_t *version)
{
    const char *name = ((const struct ledger_row *)entry)->name;
    size_t name_room = entry->size - offsetof(struct ledger_row, name);
    struct ledger_thread thread;
    struct ledger_row copy;

    *version = copy_entry(entry, &copy, sizeof(copy));
    const struct ledger_entry *owner = entry_at(reader, copy.thread_offset);
    if (!owner || owner->kind != LEDGER_THREAD || copy.kind >= ROW_KIND_COUNT ||
        (copy.calls == 0 && copy.kind != ROW_CODE) || !memchr(name, 0, name_room))
        return false;
    copy_entry(owner, &thread, sizeof(thread));
    *row = (struct row){
        .thread = thread.info,
        .name = (char *)name,
        .kind = copy.kind,
        .busy_cores = copy.is_busy != 0,
        .outermost = copy.outermost,
        .open = copy.open,
        .incomplete = copy.incomplete || (*version == UNDELIVERED && state != PROCESS_RUNNING),
        .calls = copy.calls,
        .first_ns = copy.first_ns + reader->ledger->epoch_offset_ns,
        .last_ns = copy.last_ns,
        .totals = copy.totals,
    };
    if (row->open) {
        add_progress(row, &copy.start, &thread);
        *version = UNDELIVERED;
    }
    row->last_ns += reader->ledger->epoch_offset_ns;
    return true;
}

static void add_if_changed(const struct ledger_reader *reader, const struct ledger_entry *entry,
                           size_t index, enum process_state state, struct batch *batch)
{
    struct snapshot *snapshot = &batch->snapshot;
    size_t slot = snapshot->row_count + snapshot->notice_count;
    uint32_t version = atomic_load_explicit(&entry->version, memory_order_acquire);

    if (version == reader->delivered_versions[index])
        return;
    if (entry->kind == LEDGER_NOTICE)
        batch->notices[snapshot->notice_count++] = ((const struct ledger_notice *)entry)->notice;
    else if (entry->kind == LEDGER_ROW &&
             read_row(reader, entry, state, &batch->rows[snapshot->row_count], &version))
        snapshot->row_count++;
    else
        return;
    batch->contents[slot].entry = index;
    batch->contents[slot].version = version;
}

static bool send_batch(struct ledger_reader *reader, struct batch *batch, snapshot_sender *send,
                       void *context)
{
    struct snapshot *snapshot = &batch->snapshot;

    snapshot->sequence = reader->next_sequence++;
    if (!send(snapshot, context))
        return false;
    for (size_t i = 0; i < snapshot->row_count + snapshot->notice_count; i++)
        reader->delivered_versions[batch->contents[i].entry] = batch->contents[i].version;
    snapshot->row_count = snapshot->notice_count = 0;
    return true;
}

bool ledger_send_changes(struct ledger_reader *reader, enum process_state state,
                         snapshot_sender *send, void *context)
{
    struct batch *batch = malloc(sizeof(*batch));
    const struct ledger_entry *entry;
    size_t offset = LEDGER_FIRST_ENTRY;
    bool delivered = false;

    if (!batch)
        return false;
    batch->snapshot = (struct snapshot){
        .run_id = reader->ledger->run_id,
        .process = reader->ledger->process,
        .state = PROCESS_RUNNING,
        .rows = batch->rows,
        .notices = batch->notices,
    };
    for (size_t index = 0; (entry = entry_at(reader, offset)); index++, offset += entry->size) {
        if (index == reader->entry_count &&
            ARRAY_APPEND(reader->delivered_versions, reader->entry_count, UNDELIVERED))
            goto done;
        add_if_changed(reader, entry, index, state, batch);
        if ((batch->snapshot.row_count == SNAPSHOT_ROWS_MAX ||
             batch->snapshot.notice_count == SNAPSHOT_NOTICES_MAX) &&
            !send_batch(reader, batch, send, context))
            goto done;
    }
    batch->snapshot.state = state;
    delivered = send_batch(reader, batch, send, context);
done:
    free(batch);
    return delivered;
}

void ledger_reader_start_over(struct ledger_reader *reader)
{
    for (size_t i = 0; i < reader->entry_count; i++)
        reader->delivered_versions[i] = UNDELIVERED;
}
