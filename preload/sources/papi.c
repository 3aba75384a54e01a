/* Hardware counters: a PAPI event set for each thread or, where PAPI cannot be used, the same
 * events straight from perf_event_open. */
#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/base/memory.h"
#include "preload/base/seccomp.h"
#include "preload/base/settings.h"
#include "preload/code/imports.h"
#include "preload/ledger/writer.h"
#include "preload/sources/descriptors.h"
#include "preload/sources/papi_sets.h"
#include "preload/sources/source.h"

/* Closing our descriptors and opening a file takes a program longer than this, so tight loops of
 * regions skip the check for it. */
enum { CHECK_AFTER_NS = 5000 };

/* PAPI's descriptors cannot be moved, so its sets get only a part of the process's. Presets have no
 * other way to be counted, and get more. */
enum { SHARE_FOR_SETS = 8, SHARE_FOR_PRESETS = 2 };

enum { NO_PAPI_SET = -1 };

struct thread_counters {
    int papi_set;
    struct counter_group group; /* used if there is no set */
    struct counter_guard papi_guard;
    uint64_t set_values[EVENT_MAX]; /* at the last read of the set */
    struct reading totals;          /* as of the last read, whose time it has */
};

static struct hardware hardware;
static bool is_prepared, is_exact, uses_papi;
static THREAD_LOCAL struct thread_counters *own_counters;

static bool has_codes(void)
{
    return hardware.pmu.recipe->source != EVENTS_PAPI_PRESETS;
}

/* PAPI's sets are pinned, so on a hybrid CPU they could not say how long they were off. */
static bool papi_can_count(void)
{
    if (hardware.list.count == 0 || hardware.list.is_hybrid || !hardware.pmu.is_known_to_libpfm ||
        papi_load() != 0)
        return false;
    int set = papi_set_open(&hardware);
    if (set < 0)
        return false;
    papi_set_close(set);
    return true;
}

/* Unasked, counters must be seen to count, and to be exact wherever the engine could stand in. */
static int prepare(const struct source_request *request)
{
    bool may_use_papi = request->has_regions && !imports_use_papi_counters();
    int result = hardware_prepare(&hardware, &settings.counters, settings.pass,
                                  may_use_papi ? papi_events_fit : NULL);

    if (result == 0 && request->must_be_exact)
        result = hardware_check_point(&hardware, &settings.counters);
    else if (result == 0 && !request->by_name && !*hardware.caveat)
        result = hardware_check_flops(&hardware);
    if (result)
        return result;
    is_exact = request->must_be_exact;
    uses_papi = may_use_papi && papi_can_count();
    return 0;
}

static int start(const struct source_request *request, struct process_info *process,
                 struct source_diagnosis *diagnosis)
{
    /* A forked child counts as its parent does. */
    if (request->must_be_exact && is_prepared && !is_exact)
        return -ENODEV;
    /* Where there is no PMU, that is the better reason to give. */
    if (request->must_be_exact && !is_prepared && !request->has_regions && pmu_try_access() == 0) {
        diagnosis->obstacle = "the program has no regions, and the counters cannot tell its "
                              "functions apart; mark regions";
        return -ENODEV;
    }
    /* In a forked child PAPI's state is the parent's, and using it would stop the parent's sets. */
    if (is_prepared) {
        uses_papi = false;
        own_counters = NULL;
        descriptors_forget_parent();
    } else {
        is_prepared = prepare(request) == 0;
    }
    diagnosis->obstacle = hardware.obstacle;
    if (!is_prepared)
        return -ENODEV;
    diagnosis->caveat = hardware.caveat;
    process->events = hardware.plan.set;
    hardware_describe(&hardware, uses_papi ? "PAPI" : "perf_event_open", process->source_reason,
                      sizeof(process->source_reason));
    return 0;
}

static void open_directly(struct thread_counters *counters)
{
    counters->papi_set = NO_PAPI_SET;
    counters->group = (struct counter_group){ 0 };
    if (!has_codes() || descriptors_open_group(&counters->group, &hardware.list) != 0)
        ledger_add_notice(
            NOTICE_CAVEAT, "", 0,
            "a thread could not open its counters, and was only timed; raise ulimit -n, "
            "and stop other users of the counters");
}

static bool descriptors_are_ours(const struct thread_counters *counters)
{
    return counter_guard_holds(counters->papi_set == NO_PAPI_SET ? &counters->group.guard
                                                                 : &counters->papi_guard);
}

static ALWAYS_INLINE int add_from_set(struct thread_counters *counters, struct reading *totals)
{
    uint64_t values[EVENT_MAX];

    if (papi_set_read(counters->papi_set, values) != 0)
        return -EIO;
    for (size_t i = 0; i < hardware.list.count; i++) {
        totals->events[hardware.list.slots[i]] +=
            papi_count_between(counters->set_values[i], values[i]);
        counters->set_values[i] = values[i];
    }
    return 0;
}

static ALWAYS_INLINE int add_new_counts(struct thread_counters *counters, uint64_t elapsed_ns,
                                        struct reading *totals)
{
    if (process_is_sandboxed) {
        ledger_add_notice(
            NOTICE_CAVEAT, "", 0,
            "a process installed its own seccomp filter, and was only timed after that");
        return -EPERM;
    }
    if (elapsed_ns > CHECK_AFTER_NS && !descriptors_are_ours(counters)) {
        if (counters == own_counters)
            open_directly(counters);
        return -EBADF;
    }
    if (counters->papi_set == NO_PAPI_SET)
        return counter_group_add_to(&counters->group, elapsed_ns, totals);
    return add_from_set(counters, totals);
}

static struct source_reading last_reading(const struct thread_counters *counters)
{
    const struct reading *totals = &counters->totals;

    return (struct source_reading){ totals->time_ns, totals->uncounted_ns, totals->scaled_ns, 0,
                                    totals->events };
}

static void read_counters(void *opaque, uint64_t now_ns, struct source_reading *reading)
{
    struct thread_counters *counters = opaque;

    if (!counters) {
        *reading = uncounted_reading(now_ns);
        return;
    }
    uint64_t elapsed_ns = now_ns - counters->totals.time_ns;
    counters->totals.time_ns = now_ns;
    if (add_new_counts(counters, elapsed_ns, &counters->totals) != 0)
        counters->totals.uncounted_ns += elapsed_ns;
    *reading = last_reading(counters);
}

/* PAPI may read a counter with rdpmc, which on another thread would be another core's. */
static void peek(void *opaque, uint64_t now_ns, struct source_reading *reading)
{
    const struct thread_counters *counters = opaque;

    if (!counters || counters == own_counters || counters->papi_set == NO_PAPI_SET) {
        read_counters(opaque, now_ns, reading);
        return;
    }
    *reading = last_reading(counters);
    reading->uncounted_ns += now_ns - MIN(reading->time_ns, now_ns);
    reading->time_ns = now_ns;
}

static void discard(void *counters)
{
    struct reading unwanted = { 0 };

    if (counters)
        add_new_counts(counters, 0, &unwanted);
}

static int open_set(struct thread_counters *counters)
{
    int result =
        descriptors_claim(hardware.list.count, has_codes() ? SHARE_FOR_SETS : SHARE_FOR_PRESETS);

    if (result)
        return result;
    newest_counter_fd = -1;
    int set = papi_set_open(&hardware);
    if (set < 0) {
        descriptors_release(hardware.list.count);
        return set;
    }
    counters->papi_set = set;
    counters->papi_guard = counter_guard_for(newest_counter_fd);
    return 0;
}

static void *thread_open(void *previous, struct row_table *rows)
{
    struct thread_counters *counters =
        previous ? previous : memory_reserve(NULL, sizeof(*counters));

    if (!counters) {
        own_counters = NULL;
        return NULL;
    }
    *counters = (struct thread_counters){ .papi_set = NO_PAPI_SET };
    bool wants_set = uses_papi && !(rows->is_read_by_others && has_codes());
    if (!process_is_sandboxed && (!wants_set || open_set(counters) != 0))
        open_directly(counters);
    counters->totals.time_ns = monotonic_ns();
    own_counters = counters;
    return counters;
}

static void thread_close(void *opaque)
{
    struct thread_counters *counters = opaque;

    own_counters = NULL;
    if (!counters || process_is_sandboxed)
        return;
    if (counters->papi_set == NO_PAPI_SET) {
        counter_group_close(&counters->group);
        return;
    }
    if (descriptors_are_ours(counters))
        papi_set_close(counters->papi_set);
    descriptors_release(hardware.list.count);
}

static const struct thread_counting counting = {
    .read = read_counters,
    .peek = peek,
    .thread_open = thread_open,
    .thread_close = thread_close,
    .discard = discard,
};

const struct source papi_source = { "papi", start, &counting };
