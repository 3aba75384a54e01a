#include "preload/regions/regions.h"

#include "common/base/clock.h"
#include "preload/gate.h"
#include "preload/ledger_writer.h"
#include "preload/regions/threads.h"
#include "preload/runtime.h"

static void notify(enum notice_kind kind, struct region_name name, const char *detail)
{
    ledger_add_notice(kind, name.text, name.length, detail);
}

/* Past a limit every new name would be another notice. */
static void notify_of_limit(struct thread *thread, enum notice_kind kind, struct region_name name)
{
    if (!(thread->reported_limits & 1U << kind))
        notify(kind, name, "");
    thread->reported_limits |= 1U << kind;
}

static void mark_incomplete(struct ledger_row *row)
{
    if (!row || row->incomplete)
        return;
    ledger_entry_begin_change(&row->entry);
    row->incomplete = true;
    ledger_entry_end_change(&row->entry);
}

/* A region that is dropped leaves the thread's picture incomplete. Its row does not exist, so the
 * nearest one carries the mark: the enclosing region's, or else the newest. */
static void drop(struct thread *thread, enum notice_kind kind, struct region_name name)
{
    struct region *nearest =
        thread->table.count ? &thread->table.regions[thread->table.count - 1] : NULL;

    for (uint32_t i = 0; i < thread->depth; i++) {
        if (thread->frames[i].region)
            nearest = thread->frames[i].region;
    }
    if (nearest)
        mark_incomplete(nearest->open_row ?: nearest->rows[true] ?: nearest->rows[false]);
    if (kind == NOTICE_NAME_TOO_LONG)
        notify(kind, name, "");
    else
        notify_of_limit(thread, kind, name);
}

static ALWAYS_INLINE void take_reading(struct thread *thread, uint64_t now_ns,
                                       struct reading *reading)
{
    thread->source->read(thread->counters, now_ns, reading);
    thread->overhead_ps += thread->source->boundary_cost_ps;
    reading->time_ns -= thread->stalled_ns;
    reading->overhead_ps += thread->overhead_ps;
}

/* Keeps the time since `since_ns` out of the open regions, and returns the time now. */
static uint64_t end_stall(struct thread *thread, uint64_t since_ns)
{
    uint64_t now_ns = monotonic_ns();

    thread->stalled_ns += now_ns - since_ns;
    return now_ns;
}

static inline void count_open_row(struct thread *thread, int change)
{
    uint32_t before = atomic_load_explicit(&thread->open_rows, memory_order_relaxed);
    uint32_t after = before + (uint32_t)change;

    atomic_store_explicit(&thread->open_rows, after, memory_order_relaxed);
    if (before == 0)
        atomic_store_explicit(&thread->outermost_begins, thread->outermost_begins + 1,
                              memory_order_relaxed);
    if ((before == 0 || after == 0) && thread->source->set_in_region)
        thread->source->set_in_region(thread->counters, after > 0);
}

/* The first use of a name at this level. Returns its region, or NULL if it cannot be measured. */
static struct region *add_row(struct thread *thread, struct region *region, struct region_name name,
                              uint64_t hash)
{
    bool outermost = thread->open_rows == 0;
    struct ledger_row *row = NULL;

    if (name.length > REGION_NAME_MAX)
        drop(thread, NOTICE_NAME_TOO_LONG, name);
    else if (!region && thread->table.count == REGIONS_PER_THREAD_MAX)
        drop(thread, NOTICE_TOO_MANY_REGIONS, name);
    else if (!(row = ledger_add_row(thread->entry, name.text, name.length, outermost)))
        drop(thread, NOTICE_OUT_OF_MEMORY, name);
    if (!row)
        return NULL;
    if (!region)
        region =
            region_table_add(&thread->table, (struct region_name){ row->name, name.length }, hash);
    region->rows[outermost] = row;
    return region;
}

static ALWAYS_INLINE void open_row(struct thread *thread, struct frame *frame, uint64_t now_ns)
{
    struct region *region = frame->region;
    struct ledger_row *row = region->open_row = region->rows[thread->open_rows == 0];

    frame->closes_row = true;
    count_open_row(thread, +1);
    if (now_ns >= region->others.next_probe_ns) {
        busy_probe_begin(&frame->probe, thread);
        frame->is_probed = true;
        now_ns = end_stall(thread, now_ns);
    }
    ledger_entry_begin_change(&row->entry);
    if (row->calls++ == 0)
        row->first_ns = now_ns;
    row->last_ns = now_ns;
    row->open = true;
    take_reading(thread, now_ns, &row->start);
    ledger_entry_end_change(&row->entry);
}

static ALWAYS_INLINE void close_frame(struct thread *thread)
{
    const struct frame *frame = &thread->frames[--thread->depth];
    struct region *region = frame->region;
    struct reading last;

    if (!frame->closes_row)
        return;
    struct ledger_row *row = region->open_row;
    uint64_t begun_ns = row->last_ns, now_ns = monotonic_ns();
    take_reading(thread, now_ns, &last);
    ledger_entry_begin_change(&row->entry);
    reading_add_interval(&row->totals, &row->start, &last);
    row->last_ns = now_ns;
    row->open = false;
    ledger_entry_end_change(&row->entry);
    region->open_row = NULL;
    count_open_row(thread, -1);
    if (!frame->is_probed)
        return;
    uint64_t stalled_ns = (now_ns - begun_ns) - (last.time_ns - row->start.time_ns);
    if (busy_probe_end(&frame->probe, thread, (int64_t)stalled_ns, &region->others)) {
        mark_incomplete(row);
        notify(NOTICE_OTHER_THREADS_BUSY, region->name, "");
    }
    end_stall(thread, now_ns);
}

/* Returns the calling thread, with `name` filled in; or NULL if the call is to be ignored. */
static struct thread *accept_call(const char *text, size_t length, struct region_name *name)
{
    struct thread *thread = current_thread;

    *name = (struct region_name){ "", 0 };
    if (text)
        *name = (struct region_name){
            text, strnlen(text, length > REGION_NAME_MAX ? REGION_NAME_MAX + 1 : length)
        };
    if (!thread || !*runtime_measuring) {
        if (!runtime_start() || runtime_ignores_regions)
            return NULL;
        thread = threads_add_current();
        if (!thread)
            notify(NOTICE_OUT_OF_MEMORY, *name, "");
    }
    if (text || !thread)
        return thread;
    const struct region *enclosing =
        thread->depth ? thread->frames[thread->depth - 1].region : NULL;
    notify(NOTICE_NULL_NAME, enclosing ? enclosing->name : *name, "");
    return NULL;
}

static ALWAYS_INLINE void push_frame(struct thread *thread, struct region *region, uint64_t hash,
                                     uint64_t now_ns)
{
    struct frame *frame = &thread->frames[thread->depth++];

    frame->region = region;
    frame->hash = hash;
    frame->closes_row = frame->is_probed = false;
    if (region && region->open_row) {
        ledger_entry_begin_change(&region->open_row->entry);
        region->open_row->calls++;
        ledger_entry_end_change(&region->open_row->entry);
    } else if (region) {
        open_row(thread, frame, now_ns);
    }
}

static bool has_row_for_now(const struct thread *thread, const struct region *region)
{
    return region && (region->open_row || region->rows[thread->open_rows == 0]);
}

__attribute__((noinline)) static void begin_by_lookup(const char *text, size_t length)
{
    struct region_name name;
    struct thread *thread = accept_call(text, length, &name);

    if (!thread)
        return;
    if (thread->depth == REGION_DEPTH_MAX) {
        if (thread->excess_depth++ == 0)
            drop(thread, NOTICE_TOO_DEEP, name);
        return;
    }
    uint64_t hash = region_name_hash(name);
    struct region *region = region_table_find(&thread->table, name, hash);
    uint64_t now_ns = monotonic_ns();
    if (!has_row_for_now(thread, region)) {
        region = add_row(thread, region, name, hash);
        now_ns = end_stall(thread, now_ns);
    }
    *region_table_guess(&thread->table, text) = region;
    push_frame(thread, region, hash, now_ns);
}

static void begin(const char *text, size_t length)
{
    struct thread *thread = *runtime_measuring ? current_thread : NULL;
    struct region *region = thread ? *region_table_guess(&thread->table, text) : NULL;

    if (region_is_named(region, text, length) && has_row_for_now(thread, region) &&
        thread->depth < REGION_DEPTH_MAX)
        push_frame(thread, region, region->hash, monotonic_ns());
    else
        begin_by_lookup(text, length);
}

static bool frame_matches(const struct frame *frame, struct region_name name)
{
    return frame->region ? region_names_equal(frame->region->name, name)
                         : frame->hash == region_name_hash(name);
}

static bool end_was_expected(struct thread *thread, uint64_t hash)
{
    for (uint32_t i = 0; i < thread->closed_early_count; i++) {
        if (thread->closed_early[i] == hash) {
            thread->closed_early[i] = thread->closed_early[--thread->closed_early_count];
            return true;
        }
    }
    return false;
}

/* Closes the regions inside the one at `level`, which keeps the nesting of all others intact. */
static void close_out_of_order(struct thread *thread, uint32_t level, struct region_name name)
{
    const struct region *inner = thread->frames[level + 1].region;

    notify(NOTICE_END_OUT_OF_ORDER, name, inner ? inner->name.text : "an unmeasured region");
    while (thread->depth > level + 1) {
        const struct frame *frame = &thread->frames[thread->depth - 1];

        if (frame->region)
            mark_incomplete(frame->region->open_row);
        if (thread->closed_early_count < REGION_DEPTH_MAX)
            thread->closed_early[thread->closed_early_count++] = frame->hash;
        close_frame(thread);
    }
}

__attribute__((noinline)) static void end_by_lookup(const char *text, size_t length)
{
    struct region_name name;
    struct thread *thread = accept_call(text, length, &name);

    if (!thread)
        return;
    if (thread->excess_depth > 0) {
        thread->excess_depth--;
        return;
    }
    for (uint32_t level = thread->depth; level-- > 0;) {
        if (!frame_matches(&thread->frames[level], name))
            continue;
        if (level + 1 < thread->depth)
            close_out_of_order(thread, level, name);
        close_frame(thread);
        return;
    }
    uint64_t hash = region_name_hash(name);
    if (threads_was_open_at_fork(hash))
        notify(NOTICE_OPEN_AT_FORK, name, "");
    else if (!end_was_expected(thread, hash))
        notify(NOTICE_END_WITHOUT_BEGIN, name, "");
}

static void end(const char *text, size_t length)
{
    struct thread *thread = *runtime_measuring ? current_thread : NULL;

    if (thread && thread->depth > 0 && thread->excess_depth == 0 &&
        region_is_named(thread->frames[thread->depth - 1].region, text, length))
        close_frame(thread);
    else
        end_by_lookup(text, length);
}

__attribute__((noinline, flatten)) static int begin_natively(const char *text, size_t length)
{
    gate_run_inline(begin, text, length, false, NULL);
    return 0;
}

__attribute__((noinline, flatten)) static int end_natively(const char *text, size_t length)
{
    gate_run_inline(end, text, length, false, NULL);
    return 0;
}

int region_begin(const char *text, size_t length)
{
    if (runtime_ignores_regions)
        return 0;
    return gate_never_translates ? begin_natively(text, length) : gate_call(begin, text, length);
}

int region_end(const char *text, size_t length)
{
    if (runtime_ignores_regions)
        return 0;
    return gate_never_translates ? end_natively(text, length) : gate_call(end, text, length);
}
