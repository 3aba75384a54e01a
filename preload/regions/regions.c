#include "preload/regions/regions.h"

#include "preload/base/settings.h"
#include "preload/code/modules.h"
#include "preload/engine/gate.h"
#include "preload/process/process.h"
#include "preload/regions/frames.h"
#include "preload/regions/lookup.h"
#include "preload/regions/paths.h"
#include "preload/regions/pools.h"
#include "preload/threads/boundary_lock.h"
#include "preload/threads/own_thread.h"
#include "preload/threads/threads.h"

static void notify(enum notice_kind kind, struct region_name name, const char *detail)
{
    ledger_add_notice(kind, name.text, name.length, detail);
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
        pools_note_new_state();
    }
    if (text || !thread)
        return thread;
    const struct region *enclosing =
        thread->regions.depth ? thread->regions.frames[thread->regions.depth - 1].region : NULL;
    notify(NOTICE_NULL_NAME, enclosing ? enclosing->name : *name, "");
    return NULL;
}

static void push_by_lookup(struct thread *thread, struct region_name name)
{
    if (thread->regions.depth == REGION_DEPTH_MAX) {
        if (thread->regions.excess_depth++ == 0)
            region_drop(thread, NOTICE_TOO_DEEP, name);
        return;
    }
    uint64_t hash = region_name_hash(name), now_ns = monotonic_ns();
    struct region *region = region_look_up(thread, name, hash);
    if (thread->rows.has_new_rows)
        now_ns = thread_stall_since(thread, now_ns);
    frame_push(thread, region, hash, now_ns);
}

__attribute__((noinline)) static void begin_by_lookup(const char *text, size_t length)
{
    struct region_name name;
    struct thread *thread = accept_call(text, length, &name);

    if (!thread)
        return;
    pools_let_new_threads_settle();
    rows_lock(&thread->rows);
    push_by_lookup(thread, name);
    rows_unlock(&thread->rows);
}

static void begin(void *text, size_t length)
{
    struct thread *thread = known_thread();

    if (thread) {
        boundary_enter(thread);
        struct region *region = *region_table_guess(&thread->regions.table, text);
        bool is_ready = region_is_named(region, text, length) &&
                        region_has_row_for_now(thread, region) &&
                        thread->regions.depth < REGION_DEPTH_MAX;
        if (is_ready)
            frame_push(thread, region, region->hash, monotonic_ns());
        boundary_leave(thread);
        if (is_ready)
            return;
    }
    begin_by_lookup(text, length);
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

/* What becomes of the regions that are still open inside one that ends. */
enum inner_regions { INNER_ARE_A_MISTAKE, INNER_GO_ON };

/* Returns whether regions inside it go on. */
static bool pop_by_lookup(struct thread *thread, struct region_name name, enum inner_regions inner)
{
    if (thread->regions.excess_depth > 0) {
        thread->regions.excess_depth--;
        return false;
    }
    for (uint32_t level = thread->regions.depth; level-- > 0;) {
        if (!frame_matches(&thread->regions.frames[level], name))
            continue;
        if (level + 1 < thread->regions.depth && inner == INNER_GO_ON) {
            path_end_overlapping(thread, level);
            return true;
        }
        if (level + 1 < thread->regions.depth)
            close_out_of_order(thread, level, name);
        frame_pop(thread);
        return false;
    }
    uint64_t hash = region_name_hash(name);
    if (threads_was_open_at_fork(hash))
        notify(NOTICE_OPEN_AT_FORK, name, "");
    else if (!end_was_expected(thread, hash))
        notify(NOTICE_END_WITHOUT_BEGIN, name, "");
    return false;
}

static ALWAYS_INLINE void take_back_work(struct thread *thread)
{
    if (atomic_load_explicit(&thread->handed_depth, memory_order_relaxed) > thread->regions.depth)
        pools_take_back(TO_ENCLOSING_REGION);
}

__attribute__((noinline)) static void end_by_lookup(const char *text, size_t length,
                                                    enum inner_regions inner)
{
    struct region_name name;
    struct thread *thread = accept_call(text, length, &name);

    if (!thread)
        return;
    rows_lock(&thread->rows);
    bool has_overlapped = pop_by_lookup(thread, name, inner);
    rows_unlock(&thread->rows);
    if (has_overlapped && thread->handed_depth)
        pools_take_back(TO_PRESENT_PATH);
    else
        take_back_work(thread);
}

static ALWAYS_INLINE void end_named(const char *text, size_t length, enum inner_regions inner)
{
    struct thread *thread = known_thread();

    if (!thread || thread->regions.depth == 0 || thread->regions.excess_depth > 0 ||
        !region_is_named(thread->regions.frames[thread->regions.depth - 1].region, text, length)) {
        end_by_lookup(text, length, inner);
        return;
    }
    boundary_enter(thread);
    frame_pop(thread);
    boundary_leave(thread);
    take_back_work(thread);
}

static void end(void *text, size_t length)
{
    end_named(text, length, INNER_ARE_A_MISTAKE);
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

static void end_overlapping(void *text, size_t length)
{
    end_named(text, length, INNER_GO_ON);
}

int region_end_overlapping(const char *text, size_t length)
{
    return settings.counters.ignores_regions ? 0 : gate_call(end_overlapping, (void *)text, length);
}

static void begin_unnamed_end(void *text, size_t length)
{
    begin(text, length);
    struct thread *thread = known_thread();
    if (thread && thread->regions.depth > 0 && thread->regions.excess_depth == 0)
        thread->regions.frames[thread->regions.depth - 1].ends_unnamed = true;
}

int region_push(const char *text)
{
    if (settings.counters.ignores_regions)
        return 0;
    if (!boundary_cost.is_claimed)
        boundary_cost_measure(region_begin, region_end);
    return gate_call(begin_unnamed_end, (void *)(text ? text : ""), REGION_NAME_MAX);
}

static void end_unnamed(UNUSED void *data, UNUSED size_t number)
{
    struct thread *thread = known_thread();

    if (!thread)
        return;
    struct region_stack *regions = &thread->regions;
    if (regions->excess_depth > 0) {
        regions->excess_depth--;
        return;
    }
    uint32_t level = regions->depth;
    while (level > 0 && !regions->frames[level - 1].ends_unnamed)
        level--;
    if (level == 0)
        return;
    bool overlaps = level < regions->depth;
    boundary_enter(thread);
    if (overlaps)
        path_end_overlapping(thread, level - 1);
    else
        frame_pop(thread);
    boundary_leave(thread);
    if (overlaps && thread->handed_depth)
        pools_take_back(TO_PRESENT_PATH);
    else
        take_back_work(thread);
}

int region_pop(void)
{
    return settings.counters.ignores_regions ? 0 : gate_call(end_unnamed, NULL, 0);
}

static void sum_rows(void *data, UNUSED size_t number)
{
    struct region_summary *summary = data;
    struct thread *thread = known_thread();
    struct region_name name = { summary->text, strnlen(summary->text, summary->length) };

    if (!thread)
        return;
    rows_lock(&thread->rows);
    const struct region *region =
        region_table_find(&thread->regions.table, name, region_name_hash(name));
    for (const struct ledger_row *row = NULL;
         region && (row = rows_next_of_region(&thread->rows, region->number, row));) {
        summary->calls += row->calls > 0 ? row->calls - row->open : 0;
        summary->time_ns += row->totals.time_ns;
    }
    rows_unlock(&thread->rows);
}

void region_summarise(struct region_summary *summary)
{
    summary->calls = summary->time_ns = 0;
    if (summary->text)
        gate_call(sum_rows, summary, 0);
}

static void set_waiting(UNUSED void *data, size_t waiting)
{
    own_thread_set_waiting((enum waiting)waiting);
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

static void go_native_if_mpi_unloads(void *caller, UNUSED size_t number)
{
    struct module module;

    if (modules_find_known((uintptr_t)caller, &module) == 0 && module.kind == MODULE_WAITING)
        own_thread_set_waiting(WAITING_NATIVELY);
}

void regions_note_unloading(const void *caller)
{
    if (*threads_are_measured && current_thread &&
        current_thread->times.waiting == WAITING_AND_COUNTED)
        gate_call(go_native_if_mpi_unloads, (void *)caller, 0);
}

static void set_watching(UNUSED void *data, size_t is_watching)
{
    struct thread *thread = current_thread;

    if (!thread && !threads_count_whole())
        thread = threads_add_for_regions();
    if (!thread)
        return;
    rows_lock(&thread->rows);
    bool needed_counts = thread_needs_counts(thread);
    thread->is_watching = is_watching;
    if (thread_needs_counts(thread) != needed_counts) {
        /* So that no region takes its translating for work handed over. */
        thread->outermost_begins++;
        thread->counting->set_counting(thread->counters, is_watching);
    }
    rows_unlock(&thread->rows);
}

void regions_set_watching(bool is_watching)
{
    if (!gate_never_translates && process_is_measured())
        gate_call(set_watching, NULL, is_watching);
}
