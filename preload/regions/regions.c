#include "preload/regions/regions.h"

#include "preload/base/settings.h"
#include "preload/engine/gate.h"
#include "preload/process/process.h"
#include "preload/regions/frames.h"
#include "preload/threads/boundary_lock.h"
#include "preload/threads/threads.h"

static void notify(enum notice_kind kind, struct region_name name, const char *detail)
{
    ledger_add_notice(kind, name.text, name.length, detail);
}

/* Past a limit every new name would be another notice. */
static void notify_of_limit(struct thread *thread, enum notice_kind kind, struct region_name name)
{
    if (!(thread->regions.reported_limits & 1U << kind))
        notify(kind, name, "");
    thread->regions.reported_limits |= 1U << kind;
}

/* A region that is dropped leaves the thread's picture incomplete. Its row does not exist, so the
 * nearest one is flagged: the enclosing region's, or else the newest. */
static void drop(struct thread *thread, enum notice_kind kind, struct region_name name)
{
    struct region *nearest = thread->regions.table.count
                                 ? &thread->regions.table.regions[thread->regions.table.count - 1]
                                 : NULL;

    for (uint32_t i = 0; i < thread->regions.depth; i++) {
        if (thread->regions.frames[i].region)
            nearest = thread->regions.frames[i].region;
    }
    if (nearest)
        mark_incomplete(nearest->open_row ? nearest->open_row : nearest->last_row);
    if (kind == NOTICE_NAME_TOO_LONG)
        notify(kind, name, "");
    else
        notify_of_limit(thread, kind, name);
}

/* Finds the row of a name on the present path, or adds it. Returns the name's region, or NULL if
 * the call cannot be measured. */
static struct region *find_row(struct thread *thread, struct region *region,
                               struct region_name name, uint64_t hash)
{
    struct region_table *table = &thread->regions.table;

    if (name.length > REGION_NAME_MAX) {
        drop(thread, NOTICE_NAME_TOO_LONG, name);
        return NULL;
    }
    if (!region && table->count == REGIONS_PER_THREAD_MAX) {
        drop(thread, NOTICE_TOO_MANY_REGIONS, name);
        return NULL;
    }
    struct ledger_row *row = rows_of_region(&thread->rows, region ? region->number : table->count,
                                            name.text, name.length);
    if (!row) {
        drop(thread, NOTICE_OUT_OF_MEMORY, name);
        return NULL;
    }
    if (!region)
        region = region_table_add(table, (struct region_name){ row->name, name.length }, hash);
    region->last_parent = thread->rows.path;
    region->last_row = row;
    return region;
}

/* NULL unless the calling thread has begun a region before. */
static ALWAYS_INLINE struct thread *known_thread(void)
{
    struct thread *thread = *threads_are_measured ? current_thread : NULL;

    return thread && thread->regions.was_used ? thread : NULL;
}

/* Returns the calling thread, with `name` filled in; or NULL if the call is to be ignored. */
__attribute__((noinline)) static struct thread *accept_call(const char *text, size_t length,
                                                            struct region_name *name)
{
    struct thread *thread = known_thread();

    *name = (struct region_name){ "", 0 };
    if (text)
        *name = (struct region_name){
            text, strnlen(text, length > REGION_NAME_MAX ? REGION_NAME_MAX + 1 : length)
        };
    if (!thread) {
        if (process_start() != 0 || settings.counters.ignores_regions)
            return NULL;
        thread = threads_add_for_regions();
        if (!thread)
            threads_note_lack_of_memory();
    }
    if (text || !thread)
        return thread;
    const struct region *enclosing =
        thread->regions.depth ? thread->regions.frames[thread->regions.depth - 1].region : NULL;
    notify(NOTICE_NULL_NAME, enclosing ? enclosing->name : *name, "");
    return NULL;
}

__attribute__((noinline)) static void
begin_by_lookup(struct thread *thread, struct region_name name, struct region **guess)
{
    if (thread->regions.depth == REGION_DEPTH_MAX) {
        if (thread->regions.excess_depth++ == 0)
            drop(thread, NOTICE_TOO_DEEP, name);
        return;
    }
    uint64_t hash = region_name_hash(name), now_ns = monotonic_ns();
    struct region *region = *guess;
    if (!region_is_named(region, name.text, name.length))
        region = region_table_find(&thread->regions.table, name, hash);
    if (!region_has_row_for_now(thread, region)) {
        region = find_row(thread, region, name, hash);
        now_ns = thread_stall_since(thread, now_ns);
    }
    *guess = region;
    frame_push(thread, region, hash, now_ns);
}

static void begin(void *text, size_t length)
{
    struct thread *thread = known_thread();
    struct region *region = thread ? *region_table_guess(&thread->regions.table, text) : NULL;
    struct region_name name;

    if (region_is_named(region, text, length) && region_has_row_for_now(thread, region) &&
        thread->regions.depth < REGION_DEPTH_MAX) {
        boundary_enter(thread);
        frame_push(thread, region, region->hash, monotonic_ns());
        boundary_leave(thread);
    } else if ((thread = accept_call(text, length, &name))) {
        rows_lock(&thread->rows);
        begin_by_lookup(thread, name, region_table_guess(&thread->regions.table, text));
        rows_unlock(&thread->rows);
    }
}

static bool frame_matches(const struct region_frame *frame, struct region_name name)
{
    return frame->region ? region_names_equal(frame->region->name, name)
                         : frame->hash == region_name_hash(name);
}

static bool end_was_expected(struct thread *thread, uint64_t hash)
{
    for (uint32_t i = 0; i < thread->regions.closed_early_count; i++) {
        if (thread->regions.closed_early[i] == hash) {
            thread->regions.closed_early[i] =
                thread->regions.closed_early[--thread->regions.closed_early_count];
            return true;
        }
    }
    return false;
}

/* Closes the regions inside the one at `level`, which keeps the nesting of all others intact. */
static void close_out_of_order(struct thread *thread, uint32_t level, struct region_name name)
{
    const struct region *inner = thread->regions.frames[level + 1].region;

    notify(NOTICE_END_OUT_OF_ORDER, name, inner ? inner->name.text : "an unmeasured region");
    while (thread->regions.depth > level + 1) {
        const struct region_frame *frame = &thread->regions.frames[thread->regions.depth - 1];

        if (frame->region)
            mark_incomplete(frame->region->open_row);
        if (thread->regions.closed_early_count < REGION_DEPTH_MAX)
            thread->regions.closed_early[thread->regions.closed_early_count++] = frame->hash;
        frame_pop(thread);
    }
}

__attribute__((noinline)) static void end_by_lookup(struct thread *thread, struct region_name name)
{
    if (thread->regions.excess_depth > 0) {
        thread->regions.excess_depth--;
        return;
    }
    for (uint32_t level = thread->regions.depth; level-- > 0;) {
        if (!frame_matches(&thread->regions.frames[level], name))
            continue;
        if (level + 1 < thread->regions.depth)
            close_out_of_order(thread, level, name);
        frame_pop(thread);
        return;
    }
    uint64_t hash = region_name_hash(name);
    if (threads_was_open_at_fork(hash))
        notify(NOTICE_OPEN_AT_FORK, name, "");
    else if (!end_was_expected(thread, hash))
        notify(NOTICE_END_WITHOUT_BEGIN, name, "");
}

static void end(void *text, size_t length)
{
    struct thread *thread = known_thread();
    struct region_name name;

    if (thread && thread->regions.depth > 0 && thread->regions.excess_depth == 0 &&
        region_is_named(thread->regions.frames[thread->regions.depth - 1].region, text, length)) {
        boundary_enter(thread);
        frame_pop(thread);
        boundary_leave(thread);
    } else if ((thread = accept_call(text, length, &name))) {
        rows_lock(&thread->rows);
        end_by_lookup(thread, name);
        rows_unlock(&thread->rows);
    }
}

__attribute__((noinline, flatten)) static int begin_natively(const char *text, size_t length)
{
    gate_run_inline(begin, (void *)text, length, false, NULL);
    return 0;
}

__attribute__((noinline, flatten)) static int end_natively(const char *text, size_t length)
{
    gate_run_inline(end, (void *)text, length, false, NULL);
    return 0;
}

int region_begin(const char *text, size_t length)
{
    if (settings.counters.ignores_regions)
        return 0;
    if (!boundary_cost.is_claimed)
        boundary_cost_measure(region_begin, region_end);
    return gate_never_translates ? begin_natively(text, length)
                                 : gate_call(begin, (void *)text, length);
}

int region_end(const char *text, size_t length)
{
    if (settings.counters.ignores_regions)
        return 0;
    return gate_never_translates ? end_natively(text, length)
                                 : gate_call(end, (void *)text, length);
}

static void set_waiting(UNUSED void *data, size_t waiting)
{
    threads_set_waiting((enum waiting)waiting);
    struct thread *thread = waiting == NOT_WAITING ? known_thread() : NULL;
    if (!thread)
        return;
    /* What other threads did meanwhile was no work that the open regions handed to them. */
    uint64_t now_ns = monotonic_ns();
    for (uint32_t i = 0; i < thread->regions.depth; i++) {
        if (thread->regions.frames[i].is_probed)
            busy_probe_begin(&thread->regions.frames[i].probe, thread);
    }
    thread_stall_since(thread, now_ns);
}

void regions_set_waiting(enum waiting waiting)
{
    gate_call(set_waiting, NULL, waiting);
}

static void set_watching(UNUSED void *data, size_t is_watching)
{
    struct thread *thread = current_thread;

    if (!thread && !threads_count_whole())
        thread = threads_add_for_regions();
    if (!thread || thread->whole.row || thread->is_in_region)
        return;
    rows_lock(&thread->rows);
    thread->outermost_begins++; /* so that no region takes its translating for work handed over */
    thread->counting->set_counting(thread->counters, is_watching);
    rows_unlock(&thread->rows);
}

void regions_set_watching(bool is_watching)
{
    if (!gate_never_translates && process_is_measured())
        gate_call(set_watching, NULL, is_watching);
}
