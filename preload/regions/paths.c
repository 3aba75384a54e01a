#include "preload/regions/paths.h"

#include "preload/regions/frames.h"
#include "preload/regions/lookup.h"

static uint64_t hash_of_open(const struct region_frame *frames, uint32_t count)
{
    uint64_t hash = 0;

    for (uint32_t i = 0; i < count; i++)
        hash += frames[i].closes_row ? frames[i].hash : 0;
    return hash;
}

uint64_t path_hash(const struct thread *thread)
{
    const struct region_stack *regions = &thread->regions;

    return hash_of_open(regions->adopted_frames, regions->adopted_depth) +
           hash_of_open(regions->frames, regions->depth);
}

/* An open row's last_ns is when its call began. */
struct handoff handoff_still_open(struct handoff handoff)
{
    while (handoff.path && !(handoff.path->open && handoff.path->last_ns <= handoff.begun_ns))
        handoff.path = ledger_row_at(handoff.path->parent_offset);
    return handoff.path ? handoff : (struct handoff){ 0 };
}

bool path_has_name(const struct ledger_row *path, const char *name)
{
    while (path && strcmp(path->name, name) != 0)
        path = ledger_row_at(path->parent_offset);
    return path != NULL;
}

/* One reading, at which the old path ends and the new one starts. */
struct change {
    struct thread *thread;
    enum checkpoint_caller caller;
    uint64_t now_ns;
    struct source_reading source;
    struct ledger_row *old_path;
};

static void close_frames(const struct change *change, struct region_frame *frames, uint32_t count)
{
    for (struct region_frame *frame = frames + count; frame-- > frames;) {
        if (frame->closes_row)
            finish_row(change->thread, frame, &change->source, change->now_ns);
        frame->closes_row = false;
    }
}

static void close_path(struct change *change)
{
    struct thread *thread = change->thread;
    struct region_stack *regions = &thread->regions;

    change->now_ns = monotonic_ns();
    if (change->caller == BY_OTHER_THREAD)
        checkpoint_read_other(thread, change->now_ns, &change->source);
    else
        thread_read_at_boundary(thread, change->now_ns, boundary_cost.before_end_ns,
                                &change->source);
    close_frames(change, regions->frames, regions->depth);
    close_frames(change, regions->adopted_frames, regions->adopted_depth);
    change->old_path = thread->rows.path;
    thread->rows.path = NULL;
}

static void open_frame(const struct change *change, struct region_frame *frame,
                       struct region_name name)
{
    struct thread *thread = change->thread;
    struct region *region = region_look_up(thread, name, frame->hash);

    if (!region || region->open_row)
        return;
    frame->region = region;
    thread->rows.path = start_row(thread, frame, &change->source, change->now_ns, 0);
}

/* The thread's own call of a name decides when that ends for it. */
static bool has_own_frame(const struct region_stack *regions, uint64_t hash)
{
    for (uint32_t i = regions->first_charged; i < regions->depth; i++) {
        if (regions->frames[i].hash == hash)
            return true;
    }
    return false;
}

static void open_adopted(const struct change *change)
{
    struct region_stack *regions = &change->thread->regions;
    const struct ledger_row *rows[REGION_DEPTH_MAX];
    size_t count = 0;

    for (const struct ledger_row *row = regions->adopted.path; row;
         row = ledger_row_at(row->parent_offset)) {
        if (count == REGION_DEPTH_MAX) {
            region_drop(change->thread, NOTICE_TOO_DEEP,
                        (struct region_name){ row->name, strlen(row->name) });
            break;
        }
        rows[count++] = row;
    }
    regions->adopted_depth = 0;
    while (count-- > 0) {
        const struct region_name name = { rows[count]->name, strlen(rows[count]->name) };
        uint64_t hash = region_name_hash(name);

        if (has_own_frame(regions, hash))
            continue;
        struct region_frame *frame = &regions->adopted_frames[regions->adopted_depth++];
        frame->hash = hash;
        frame->closes_row = false;
        open_frame(change, frame, name);
    }
}

static void open_path(const struct change *change)
{
    struct thread *thread = change->thread;
    struct region_stack *regions = &thread->regions;

    open_adopted(change);
    for (uint32_t i = regions->first_charged; i < regions->depth; i++) {
        if (regions->frames[i].region)
            open_frame(change, &regions->frames[i], regions->frames[i].region->name);
    }
    struct ledger_row *path = thread->rows.path;
    thread->rows.path = change->old_path;
    set_path(thread, path);
    if (thread->rows.has_new_rows && change->caller != BY_OTHER_THREAD)
        thread_leave_out_own_work(thread, MAX(change->now_ns, thread->times.checkpoint_end_ns));
}

void path_adopt(struct thread *thread, struct handoff handoff, uint32_t first_charged,
                enum checkpoint_caller caller)
{
    struct region_stack *regions = &thread->regions;
    struct change change = { .thread = thread, .caller = caller };
    bool is_same = handoff.path == regions->adopted.path && first_charged == regions->first_charged;

    if (!is_same)
        close_path(&change);
    regions->adopted = handoff;
    regions->first_charged = MIN(first_charged, regions->depth);
    if (!is_same)
        open_path(&change);
}

void path_end_overlapping(struct thread *thread, uint32_t level)
{
    struct region_stack *regions = &thread->regions;
    struct change change = { .thread = thread, .caller = BY_ITSELF };

    close_path(&change);
    memmove(&regions->frames[level], &regions->frames[level + 1],
            (--regions->depth - level) * sizeof(*regions->frames));
    regions->first_charged -= regions->first_charged > level;
    open_path(&change);
}

void path_note_delay(struct thread *thread, uint64_t since_ns)
{
    uint64_t now_ns = monotonic_ns();

    thread_leave_out_own_work(thread, now_ns);
    thread->times.overhead_ps += (now_ns - since_ns) * 1000;
}
