#include "preload/threads/slice.h"

#include "common/base/clock.h"
#include "preload/base/memory.h"
#include "preload/base/settings.h"
#include "preload/engine/dbi.h"
#include "preload/threads/checkpoint.h"

/* A thread that runs is looked at sooner than this, at the kernel's slowest tick. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)

enum slice_phase { BEFORE_SLICE, IN_SLICE, AFTER_SLICE };

struct sliced {
    void *counters; /* the source's */
    struct thread *thread;
    enum slice_phase phase;
    bool wants_counts;
    uint64_t last_look_ns;
    /* What was last given out, and what the source read at the slice's start, less that. */
    struct source_reading given, offset;
    uint64_t events[EVENT_MAX], event_offsets[EVENT_MAX];
};

static const struct thread_counting *source;

static void set_phase(struct sliced *sliced, enum slice_phase phase)
{
    sliced->phase = phase;
    sliced->thread->is_outside_slice = phase != IN_SLICE;
    if (source->set_counting)
        source->set_counting(sliced->counters, phase == IN_SLICE && sliced->wants_counts);
}

/* The runtime's own time comes off the thread's clock, so this keeps that clock where it is. */
static void stand_still(struct sliced *sliced)
{
    const struct thread_times *times = &sliced->thread->times;

    sliced->given.time_ns = times->last_time_ns + times->stalled_ns;
}

/* A thread that was not looked at for long has slept, or has no timer and ran uncounted. */
static void add_time_unseen(struct sliced *sliced, uint64_t now_ns)
{
    uint64_t from_ns = MAX(sliced->last_look_ns, settings.slice_start_ns);
    uint64_t until_ns = MIN(now_ns, settings.slice_end_ns);

    sliced->last_look_ns = now_ns;
    stand_still(sliced);
    if (until_ns <= from_ns + LONGEST_TICK_NS)
        return;
    sliced->given.time_ns += until_ns - from_ns;
    if (!sliced->thread->sampler.has_timer)
        sliced->given.uncounted_ns += until_ns - from_ns;
}

static void enter(struct sliced *sliced, const struct source_reading *now)
{
    const struct source_reading *given = &sliced->given;

    sliced->offset =
        (struct source_reading){ .time_ns = now->time_ns - given->time_ns,
                                 .uncounted_ns = now->uncounted_ns - given->uncounted_ns,
                                 .scaled_ns = now->scaled_ns,
                                 .overhead_ps = now->overhead_ps };
    memcpy(sliced->event_offsets, now->events, sizeof(sliced->event_offsets));
    set_phase(sliced, IN_SLICE);
}

/* What a running thread does until it notices the end is counted, and so needs its time. */
static void advance(struct sliced *sliced, uint64_t now_ns, const struct source_reading *now)
{
    const struct source_reading *offset = &sliced->offset;
    bool has_slept = sliced->thread->sampler.has_timer && now_ns > settings.slice_end_ns &&
                     now_ns - settings.slice_end_ns > LONGEST_TICK_NS;
    uint64_t time_ns = now->time_ns - offset->time_ns;
    uint64_t late_ns = has_slept ? now_ns - settings.slice_end_ns : 0;

    sliced->given.time_ns = MAX(time_ns - MIN(late_ns, time_ns), sliced->given.time_ns);
    sliced->given.uncounted_ns = now->uncounted_ns - offset->uncounted_ns;
    sliced->given.scaled_ns = now->scaled_ns - offset->scaled_ns;
    sliced->given.overhead_ps = now->overhead_ps - offset->overhead_ps;
    for (size_t i = 0; i < EVENT_MAX; i++)
        sliced->events[i] = now->events[i] - sliced->event_offsets[i];
}

typedef void source_reader(void *counters, uint64_t now_ns, struct source_reading *reading);

static void look(struct sliced *sliced, source_reader *read, uint64_t now_ns, bool may_change_phase)
{
    struct source_reading now;

    if (sliced->phase == BEFORE_SLICE) {
        add_time_unseen(sliced, now_ns);
        if (may_change_phase && now_ns >= settings.slice_end_ns) {
            set_phase(sliced, AFTER_SLICE);
        } else if (may_change_phase && now_ns >= settings.slice_start_ns) {
            read(sliced->counters, now_ns, &now);
            enter(sliced, &now);
        }
    } else if (sliced->phase == IN_SLICE) {
        read(sliced->counters, now_ns, &now);
        advance(sliced, now_ns, &now);
        if (may_change_phase && now_ns >= settings.slice_end_ns)
            set_phase(sliced, AFTER_SLICE);
    } else {
        stand_still(sliced);
    }
}

static void give(struct sliced *sliced, source_reader *read, uint64_t now_ns,
                 struct source_reading *reading)
{
    if (!sliced) {
        *reading = uncounted_reading(now_ns);
        return;
    }
    look(sliced, read, now_ns, read == source->read && sliced->thread == current_thread);
    *reading = sliced->given;
}

static void read_sliced(void *sliced, uint64_t now_ns, struct source_reading *reading)
{
    give(sliced, source->read, now_ns, reading);
}

/* A source may have one function for both. */
static void peek_at_source(void *counters, uint64_t now_ns, struct source_reading *reading)
{
    source->peek(counters, now_ns, reading);
}

static void peek_sliced(void *sliced, uint64_t now_ns, struct source_reading *reading)
{
    give(sliced, peek_at_source, now_ns, reading);
}

bool slice_is_due(const struct thread *thread)
{
    const struct sliced *sliced = settings.has_slice ? thread->counters : NULL;

    if (!sliced || sliced->phase == AFTER_SLICE)
        return false;
    return monotonic_ns() >=
           (sliced->phase == IN_SLICE ? settings.slice_end_ns : settings.slice_start_ns);
}

void slice_note_timer(struct thread *thread, const ucontext_t *context)
{
    struct sliced *sliced = thread->counters;
    uint64_t now_ns = monotonic_ns();
    bool must_wait = sliced->phase == BEFORE_SLICE && now_ns < settings.slice_end_ns &&
                     sliced->wants_counts && !dbi_can_rejoin(context);

    look(sliced, source->peek, now_ns, !must_wait);
    checkpoint_at_boundary(thread, now_ns, thread_times_advance(&thread->times, 0, &sliced->given),
                           &sliced->given);
}

static void *thread_open(void *previous, struct row_table *rows)
{
    struct sliced *sliced = previous ? previous : memory_reserve(NULL, sizeof(*sliced));
    uint64_t now_ns = monotonic_ns();

    if (!sliced)
        return NULL;
    *sliced = (struct sliced){
        .counters = source->thread_open ? source->thread_open(sliced->counters, rows) : NULL,
        .thread = (struct thread *)((char *)rows - offsetof(struct thread, rows)),
        .last_look_ns = now_ns,
        .given.events = sliced->events,
    };
    sliced->thread->is_outside_slice = true;
    sampler_hurry(&sliced->thread->sampler);
    if (now_ns >= settings.slice_start_ns && now_ns < settings.slice_end_ns) {
        struct source_reading now;

        source->read(sliced->counters, monotonic_ns(), &now);
        enter(sliced, &now);
    }
    return sliced;
}

static void *counters_of(void *sliced)
{
    return sliced ? ((struct sliced *)sliced)->counters : NULL;
}

static void thread_close(void *sliced)
{
    source->thread_close(counters_of(sliced));
}

static void discard(void *sliced)
{
    source->discard(counters_of(sliced));
}

static void set_counting(void *opaque, bool is_counting)
{
    struct sliced *sliced = opaque;

    if (!sliced)
        return;
    sliced->wants_counts = is_counting;
    set_phase(sliced, sliced->phase);
}

static site_id site_at(void *sliced, uintptr_t pc)
{
    return source->site_at(counters_of(sliced), pc);
}

static bool excuses_wait(void *sliced, uint64_t at_ns, uint64_t duration_ns)
{
    return source->excuses_wait(counters_of(sliced), at_ns, duration_ns);
}

const struct thread_counting *slice_counting(const struct thread_counting *of_source)
{
    static struct thread_counting counting;

    source = of_source;
    counting = (struct thread_counting){
        .read = read_sliced,
        .peek = peek_sliced,
        .thread_open = thread_open,
        .thread_close = source->thread_close ? thread_close : NULL,
        .discard = source->discard ? discard : NULL,
        .set_counting = source->set_counting ? set_counting : NULL,
        .site_at = source->site_at ? site_at : NULL,
        .excuses_wait = source->excuses_wait ? excuses_wait : NULL,
    };
    return &counting;
}
