/* Opens and closes the calls of regions on a thread, whose lock the caller holds. These are the hot
 * paths of a begin and an end, and so are inline. */
#pragma once

#include "common/base/clock.h"
#include "preload/ledger/writer.h"
#include "preload/regions/boundary_cost.h"
#include "preload/regions/busy_threads.h"
#include "preload/threads/checkpoint.h"

/* NULL is fine. */
static inline void mark_incomplete(struct ledger_row *row)
{
    if (!row || row->incomplete)
        return;
    ledger_entry_begin_change(&row->entry);
    row->incomplete = true;
    ledger_entry_end_change(&row->entry);
}

/* After the reading, which has charged all that ran until now to the old path. */
static ALWAYS_INLINE void set_path(struct thread *thread, struct ledger_row *path)
{
    bool was_in_region = thread->rows.path != NULL;

    thread->rows.path = path;
    if (was_in_region == (path != NULL))
        return;
    atomic_store_explicit(&thread->is_in_region, path != NULL, memory_order_relaxed);
    if (thread->counting->set_counting && thread->times.waiting != WAITING_NATIVELY)
        thread->counting->set_counting(thread->counters, thread_needs_counts(thread));
}

/* Starts the row that the frame's region has for now. `calls` is 0 where the thread has not begun
 * the region itself, or only goes on in it. */
static ALWAYS_INLINE struct ledger_row *start_row(struct thread *thread, struct region_frame *frame,
                                                  const struct source_reading *source,
                                                  uint64_t now_ns, uint64_t calls)
{
    struct ledger_row *row = frame->region->open_row = frame->region->last_row;

    frame->closes_row = true;
    frame->parent = thread->rows.path;
    thread_times_fill(&thread->times, source, &row->start);
    memcpy(row->start.events, source->events, sizeof(row->start.events));
    frame->parts_version = thread->times.parts_version;
    ledger_entry_begin_change(&row->entry);
    if (row->calls == 0 && row->totals.time_ns == 0)
        row->first_ns = now_ns;
    row->calls += calls;
    row->last_ns = now_ns;
    row->open = true;
    ledger_entry_end_change(&row->entry);
    return row;
}

static ALWAYS_INLINE void open_row(struct thread *thread, struct region_frame *frame,
                                   uint64_t now_ns)
{
    struct source_reading source;

    if (!thread->rows.path)
        atomic_store_explicit(&thread->outermost_begins, thread->outermost_begins + 1,
                              memory_order_relaxed);
    if (now_ns >= frame->region->others.next_probe_ns) {
        busy_probe_begin(&frame->probe, thread);
        frame->is_probed = true;
        now_ns = thread_stall_since(thread, now_ns);
    }
    thread_read_at_boundary(thread, now_ns, boundary_cost.before_begin_ns, &source);
    set_path(thread, start_row(thread, frame, &source, now_ns, !thread->is_outside_slice));
}

/* Whether frame_push needs no new row. `region` may be NULL. */
static inline bool region_has_row_for_now(const struct thread *thread, const struct region *region)
{
    return region &&
           (region->open_row || (region->last_row && region->last_parent == thread->rows.path));
}

/* `region` has a row for now, or is NULL for a call that is not measured. */
static ALWAYS_INLINE void frame_push(struct thread *thread, struct region *region, uint64_t hash,
                                     uint64_t now_ns)
{
    struct region_frame *frame = &thread->regions.frames[thread->regions.depth++];

    frame->region = region;
    frame->hash = hash;
    frame->closes_row = frame->is_probed = frame->ends_unnamed = false;
    if (region && region->open_row) {
        ledger_entry_begin_change(&region->open_row->entry);
        region->open_row->calls += !thread->is_outside_slice;
        ledger_entry_end_change(&region->open_row->entry);
    } else if (region) {
        open_row(thread, frame, now_ns);
    }
}

static ALWAYS_INLINE void add_times_of_call(struct ledger_row *row,
                                            const struct region_frame *frame,
                                            const struct thread_times *times,
                                            const struct source_reading *source)
{
    struct reading last;

    if (frame->parts_version == times->parts_version) {
        row->totals.time_ns += times->last_time_ns - row->start.time_ns;
        row->totals.overhead_ps +=
            source->overhead_ps + times->overhead_ps - row->start.overhead_ps;
        return;
    }
    thread_times_fill(times, source, &last);
    reading_add_times(&row->totals, &row->start, &last);
}

static ALWAYS_INLINE void finish_row(struct thread *thread, const struct region_frame *frame,
                                     const struct source_reading *source, uint64_t now_ns)
{
    struct ledger_row *row = frame->region->open_row;

    ledger_entry_begin_change(&row->entry);
    add_times_of_call(row, frame, &thread->times, source);
    reading_add_events(&row->totals, row->start.events, source->events);
    row->last_ns = now_ns;
    row->open = false;
    ledger_entry_end_change(&row->entry);
    frame->region->open_row = NULL;
}

static ALWAYS_INLINE void frame_pop(struct thread *thread)
{
    const struct region_frame *frame = &thread->regions.frames[--thread->regions.depth];
    struct region *region = frame->region;
    struct source_reading source;

    if (!frame->closes_row)
        return;
    struct ledger_row *row = region->open_row;
    uint64_t begun_ns = row->last_ns, now_ns = monotonic_ns();
    thread_read_at_boundary(thread, now_ns, boundary_cost.before_end_ns, &source);
    finish_row(thread, frame, &source, now_ns);
    set_path(thread, frame->parent);
    if (!frame->is_probed)
        return;
    uint64_t stalled_ns = (now_ns - begun_ns) - (thread->times.last_time_ns - row->start.time_ns);
    now_ns = monotonic_ns();
    if (busy_probe_end(&frame->probe, thread, (int64_t)stalled_ns, &region->others)) {
        mark_incomplete(row);
        ledger_add_notice(NOTICE_OTHER_THREADS_BUSY, region->name.text, region->name.length, "");
    }
    if (busy_evidence_shows_children(&region->others))
        ledger_add_notice(NOTICE_CHILDREN_BUSY, region->name.text, region->name.length, "");
    thread_stall_since(thread, now_ns);
}
