#include "preload/regions/busy_threads.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "preload/base/seccomp.h"
#include "preload/base/settings.h"
#include "preload/ledger/writer.h"
#include "preload/threads/threads.h"
#include "preload/threads/workers.h"

/* For each region that the thread has; keeps probing under about 1% of its time. */
#define PROBE_SPACING_NS (2 * NS_PER_MS)

/* The clocks of this many workers take about as long to read as the rest of a probe. */
enum { WORKERS_PER_PROBE = 4 };

/* The kernel updates another thread's time a tick at a time. */
#define LEAST_AFTER_WAKING_NS ((int64_t)(10 * NS_PER_MS))
#define LEAST_OTHERWISE_NS ((int64_t)(30 * NS_PER_MS))

/* More than a shell and a small tool take, even when they are translated. */
#define LEAST_OF_CHILDREN_NS ((int64_t)(100 * NS_PER_MS))

static int64_t nanoseconds(struct timeval time)
{
    return (int64_t)time.tv_sec * (int64_t)NS_PER_S + (int64_t)time.tv_usec * 1000;
}

enum boundary { AT_BEGIN, AT_END };

/* The clocks cannot be read at one moment, and a thread may be preempted between them. So the
 * process's is read last at a begin and first at an end: an error then never counts as others'
 * work. */
static struct cpu_times read_cpu_times(enum boundary boundary)
{
    struct rusage all = { 0 }, own = { 0 }, children = { 0 };
    int64_t own_ns = 0, explained_ns = 0;

    if (boundary == AT_BEGIN) {
        explained_ns = (int64_t)workers_explained_cpu_ns();
        own_ns = (int64_t)clock_ns(CLOCK_THREAD_CPUTIME_ID);
    }
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    if (boundary == AT_END) {
        own_ns = (int64_t)clock_ns(CLOCK_THREAD_CPUTIME_ID);
        explained_ns = (int64_t)workers_explained_cpu_ns();
    }
    getrusage(RUSAGE_CHILDREN, &children);
    return (struct cpu_times){
        .children_ns = nanoseconds(children.ru_utime) + nanoseconds(children.ru_stime),
        .own_ns = own_ns,
        .explained_ns = explained_ns,
        .others_ns = nanoseconds(all.ru_utime) + nanoseconds(all.ru_stime) - own_ns - explained_ns,
        .others_user_ns = nanoseconds(all.ru_utime) - nanoseconds(own.ru_utime),
    };
}

static uint64_t wakings_of(const struct thread *thread)
{
    return thread->counting->wakings ? thread->counting->wakings(thread->counters) : 0;
}

void busy_probe_begin(struct busy_probe *probe, const struct thread *thread)
{
    struct thread_activity others = threads_activity_beside(thread);

    /* The first pass has probed the regions of later ones already. */
    probe->active = !others.any_in_region && !thread->regions.adopted.path &&
                    !thread->is_outside_slice && !settings.counters.keeps_regions_to_thread &&
                    !process_is_sandboxed && ledger_header()->process.pass == 0;
    if (!probe->active)
        return;
    probe->activity_of_others = others.outermost_begins;
    probe->wakings = wakings_of(thread);
    probe->start = read_cpu_times(AT_BEGIN);
}

bool busy_probe_end(const struct busy_probe *probe, const struct thread *thread, int64_t stalled_ns,
                    struct busy_evidence *evidence)
{
    if (evidence->next_probe_ns == UINT64_MAX)
        return false;
    evidence->next_probe_ns = monotonic_ns() + PROBE_SPACING_NS * thread->regions.table.count *
                                                   (1 + workers_count() / WORKERS_PER_PROBE);
    if (!probe->active || process_is_sandboxed)
        return false;
    struct thread_activity others = threads_activity_beside(thread);
    bool has_woken = wakings_of(thread) != probe->wakings;
    /* Idle threads of an unknown pool may spin. Unless the source has seen them woken, threads that
     * have regions of their own get the benefit of the doubt, as do those that are much in the
     * kernel. */
    if (others.outermost_begins != probe->activity_of_others ||
        (!has_woken && others.outermost_begins > 0))
        return false;
    struct cpu_times end = read_cpu_times(AT_END);
    struct cpu_times *sum = &evidence->sum;
    /* Translation is not the region's work, and can be most of a short one's CPU time. */
    sum->own_ns += MAX(end.own_ns - probe->start.own_ns - stalled_ns, 0);
    sum->others_ns += MAX(end.others_ns - probe->start.others_ns, 0);
    sum->explained_ns += end.explained_ns - probe->start.explained_ns;
    sum->others_user_ns += end.others_user_ns - probe->start.others_user_ns;
    sum->children_ns += end.children_ns - probe->start.children_ns;

    int64_t least_ns =
        MAX(has_woken ? LEAST_AFTER_WAKING_NS : LEAST_OTHERWISE_NS, sum->explained_ns / 10);
    bool were_yielding = !has_woken && sum->others_user_ns < sum->others_ns / 4 * 3;
    if (sum->others_ns < MAX(least_ns, sum->own_ns / 3) || were_yielding)
        return false;
    evidence->next_probe_ns = UINT64_MAX;
    return true;
}

bool busy_evidence_shows_children(struct busy_evidence *evidence)
{
    const struct cpu_times *sum = &evidence->sum;

    if (evidence->has_told_of_children ||
        sum->children_ns < MAX(LEAST_OF_CHILDREN_NS, (sum->own_ns + sum->explained_ns) / 3))
        return false;
    evidence->has_told_of_children = true;
    return true;
}
