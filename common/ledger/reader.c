#include "common/ledger/reader.h"

#include <sys/param.h>

#include "common/base/array.h"

/* An entry that changes during this many copies is in a loop of tiny calls, so a torn copy is off
 * by one of them, and its next version repairs that. */
enum { COPY_ATTEMPTS = 64 };

/* No whole entry has an odd version. */
#define UNDELIVERED UINT32_MAX

/* A thread that has made no checkpoint for this long has not been running. */
#define ASLEEP_AFTER_NS (2 * LEDGER_CHECKPOINT_PERIOD_NS)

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

static size_t smallest_size(enum ledger_entry_kind kind)
{
    if (kind == LEDGER_THREAD)
        return sizeof(struct ledger_thread);
    if (kind == LEDGER_ROW)
        return sizeof(struct ledger_row) + 1;
    if (kind == LEDGER_OBSERVATION)
        return sizeof(struct ledger_observation);
    if (kind == LEDGER_CALL)
        return sizeof(struct ledger_call) + 1;
    return sizeof(struct ledger_notice);
}

/* The program can scribble on its ledger, so every offset and size is checked. */
static const struct ledger_entry *entry_at(const struct mapped_ledger *mapped, size_t offset)
{
    size_t used = atomic_load_explicit(&mapped->header->used, memory_order_acquire);

    used = MIN(used, mapped->readable);
    if (offset % LEDGER_ALIGNMENT || offset >= used || used - offset < LEDGER_ALIGNMENT)
        return NULL;
    const struct ledger_entry *entry = (const void *)((const char *)mapped->header + offset);
    return entry->size >= smallest_size(entry->kind) && entry->size <= used - offset ? entry : NULL;
}

/* The thread's last checkpoint may be older than the reading that began the call. */
static void add_progress(struct row *row, const struct reading *start,
                         const struct ledger_thread *thread)
{
    if (thread->latest_ns <= row->last_ns || thread->latest.time_ns <= start->time_ns)
        return;
    struct reading latest = thread->latest;
    for (size_t i = 0; i < EVENT_MAX; i++)
        latest.events[i] = MAX(latest.events[i], start->events[i]);
    latest.uncounted_ns = MAX(latest.uncounted_ns, start->uncounted_ns);
    reading_add_interval(&row->totals, start, &latest);
    row->last_ns = thread->latest_ns;
}

/* A thread that is blocked makes no checkpoints, but its time goes on. */
static void add_silence(struct row *row, const struct mapped_ledger *mapped,
                        const struct ledger_thread *thread)
{
    uint64_t alive_ns = mapped->header->seen_alive_ns;
    bool has_last_checkpoint = mapped->header->ending != LEDGER_NOT_ENDED;

    if (mapped->header->slice_end_ns) {
        alive_ns = MIN(alive_ns, mapped->header->slice_end_ns);
        row->last_ns = MAX(row->last_ns, MIN(mapped->header->slice_start_ns, alive_ns));
    }
    if (has_last_checkpoint || alive_ns < row->last_ns + ASLEEP_AFTER_NS)
        return;
    row->totals.time_ns += alive_ns - row->last_ns;
    if (thread->has_timer)
        row->totals.off_cpu_ns += alive_ns - row->last_ns;
    else
        row->totals.uncounted_ns += alive_ns - row->last_ns;
    row->last_ns = alive_ns;
}

static bool is_shown(const struct mapped_ledger *mapped, const struct ledger_row *row)
{
    if (row->kind != ROW_CODE)
        return row->kind < ROW_KIND_COUNT &&
               (row->calls > 0 || row->totals.time_ns > 0 || row->open);
    return !row->parent_offset || mapped->header->process.world_size <= REGION_SITES_RANKS_MAX;
}

static bool has_evidence(const struct mapped_ledger *mapped, const struct ledger_row *row)
{
    return row->kind == ROW_CODE && row->calls > 0 && instructions_of(row->operations) > 0 &&
           mapped->header->process.rank < EVIDENCE_RANKS_MAX;
}

/* `copy` is of the row at `version`. Returns that, or UNDELIVERED if the row has changed since. */
static uint32_t read_evidence(const struct mapped_ledger *mapped, const struct ledger_entry *entry,
                              const struct ledger_row *copy, uint32_t version,
                              struct site_evidence *evidence)
{
    const struct ledger_entry *observed = entry_at(mapped, copy->observation_offset);

    *evidence = (struct site_evidence){ 0 };
    memcpy(evidence->operations, copy->operations, sizeof(evidence->operations));
    if (copy->observation_offset && observed && observed->kind == LEDGER_OBSERVATION)
        evidence->observation = ((const struct ledger_observation *)observed)->observation;
    atomic_thread_fence(memory_order_acquire);
    return version == entry->version ? version : UNDELIVERED;
}

/* Returns 0, or -ENODATA for a row that is hidden or damaged. */
static int read_row(const struct mapped_ledger *mapped, const struct ledger_entry *entry,
                    struct row *row, uint32_t *version, struct ledger_batch *batch)
{
    const char *name = ((const struct ledger_row *)entry)->name;
    size_t name_room = entry->size - offsetof(struct ledger_row, name);
    struct ledger_thread thread;
    struct ledger_row copy;

    *version = copy_entry(entry, &copy, sizeof(copy));
    const struct ledger_entry *owner = entry_at(mapped, copy.thread_offset);
    if (!owner || owner->kind != LEDGER_THREAD || !is_shown(mapped, &copy) ||
        !memchr(name, 0, name_room))
        return -ENODATA;
    copy_entry(owner, &thread, sizeof(thread));
    *row = (struct row){
        .thread = thread.info,
        .id = (uint32_t)((const char *)entry - (const char *)mapped->header) / LEDGER_ALIGNMENT,
        .parent = copy.parent_offset / LEDGER_ALIGNMENT,
        .name = (char *)name,
        .kind = copy.kind,
        .busy_cores = copy.is_busy != 0,
        .outermost = !copy.parent_offset,
        .open = copy.open && copy.kind == ROW_REGION,
        .incomplete =
            copy.incomplete || (*version == UNDELIVERED && mapped->state == PROCESS_VANISHED),
        .calls = copy.calls,
        .first_ns = copy.first_ns + mapped->header->epoch_offset_ns,
        .last_ns = copy.last_ns,
        .totals = copy.totals,
        .instructions = copy.kind == ROW_CODE ? instructions_of(copy.operations) : 0,
    };
    if (has_evidence(mapped, &copy)) {
        row->evidence = &batch->evidence[batch->evidence_count++];
        row->evidence_count = 1;
        *version = read_evidence(mapped, entry, &copy, *version, row->evidence);
    }
    if (row->open)
        add_progress(row, &copy.start, &thread);
    if (copy.open) {
        add_silence(row, mapped, &thread);
        *version = UNDELIVERED;
    }
    row->last_ns += mapped->header->epoch_offset_ns;
    bool may_be_empty = row->kind == ROW_REGION
                            ? row->calls == 0
                            : row->kind == ROW_WHOLE && mapped->header->slice_end_ns;
    return may_be_empty && row->totals.time_ns == 0 ? -ENODATA : 0;
}

/* Returns 0, or -ENODATA for one that is damaged. Its one changing number cannot be torn. */
static int read_call(const struct mapped_ledger *mapped, const struct ledger_entry *entry,
                     struct sampled_call *call)
{
    const struct ledger_call *own = (const struct ledger_call *)entry;

    *call = (struct sampled_call){
        .id = (uint32_t)((const char *)entry - (const char *)mapped->header) / LEDGER_ALIGNMENT,
        .parent = own->parent_offset / LEDGER_ALIGNMENT,
        .kind = own->kind,
        .samples = own->samples,
        .site = (char *)own->site,
    };
    return call->kind < CALL_KIND_COUNT &&
                   memchr(own->site, 0, entry->size - offsetof(struct ledger_call, site))
               ? 0
               : -ENODATA;
}

/* `versions` may be NULL. */
static void add_if_changed(const struct mapped_ledger *mapped, const struct ledger_entry *entry,
                           struct entry_versions *versions, struct snapshot *snapshot,
                           struct ledger_batch *batch)
{
    uint32_t version = atomic_load_explicit(&entry->version, memory_order_acquire);

    if (versions && version == versions->confirmed) {
        versions->sent = version;
        return;
    }
    if (entry->kind == LEDGER_NOTICE)
        snapshot->notices[snapshot->notice_count++] = ((const struct ledger_notice *)entry)->notice;
    else if (entry->kind == LEDGER_ROW &&
             read_row(mapped, entry, &snapshot->rows[snapshot->row_count], &version, batch) == 0)
        snapshot->row_count++;
    else if (entry->kind == LEDGER_CALL &&
             read_call(mapped, entry, &snapshot->calls[snapshot->call_count]) == 0)
        snapshot->call_count++;
    else
        return;
    if (versions)
        versions->sent = version;
}

int ledger_send(const struct mapped_ledger *mapped, struct ledger_versions *versions,
                struct ledger_batch *batch, snapshot_sender *send, void *context)
{
    const struct entry_versions unknown = { UNDELIVERED, UNDELIVERED };
    struct snapshot snapshot = { .run_id = mapped->header->run_id,
                                 .process = mapped->header->process,
                                 .state = PROCESS_RUNNING,
                                 .rows = batch->rows,
                                 .notices = batch->notices,
                                 .calls = batch->calls };
    const struct ledger_entry *entry;
    size_t offset = LEDGER_FIRST_ENTRY;

    batch->evidence_count = 0;
    snapshot.process.end_signal = mapped->end_signal;
    for (size_t index = 0; (entry = entry_at(mapped, offset)); index++, offset += entry->size) {
        if (versions && index == versions->count &&
            ARRAY_APPEND(versions->entries, versions->count, unknown))
            return -ENOMEM;
        add_if_changed(mapped, entry, versions ? &versions->entries[index] : NULL, &snapshot,
                       batch);
        if (snapshot.row_count + snapshot.call_count < SNAPSHOT_ROWS_MAX &&
            snapshot.notice_count < SNAPSHOT_NOTICES_MAX &&
            batch->evidence_count < SNAPSHOT_EVIDENCE_MAX)
            continue;
        int result = send(&snapshot, context);
        if (result)
            return result;
        snapshot.row_count = snapshot.call_count = snapshot.notice_count = batch->evidence_count =
            0;
    }
    snapshot.state = mapped->state;
    return send(&snapshot, context);
}

void ledger_versions_confirm(struct ledger_versions *versions)
{
    for (size_t i = 0; i < versions->count; i++)
        versions->entries[i].confirmed = versions->entries[i].sent;
}

void ledger_versions_forget(struct ledger_versions *versions)
{
    for (size_t i = 0; i < versions->count; i++)
        versions->entries[i] = (struct entry_versions){ UNDELIVERED, UNDELIVERED };
}
