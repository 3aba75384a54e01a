/* The engine as a counter source. */
#include "preload/engine/dbi.h"

#include <errno.h>

#include "common/base/clock.h"
#include "preload/code/sites.h"
#include "preload/engine/cache_model.h"
#include "preload/engine/x86_64/access_log.h"
#include "preload/engine/x86_64/code_reader.h"
#include "preload/engine/x86_64/handlers.h"
#include "preload/engine/x86_64/host.h"
#include "preload/engine/x86_64/mapping.h"
#include "preload/engine/x86_64/overhead.h"
#include "preload/engine/x86_64/signals.h"
#include "preload/engine/x86_64/syscalls.h"
#include "preload/engine/x86_64/windows.h"
#include "preload/ledger/writer.h"

/* What a dispatch leaves in the time, mostly by the first run of new code: about this much in code
 * that runs once. */
enum { OVERHEAD_DISPATCH_PS = 1000000 };

#define SLOT_MEASUREMENT_SPACING_NS (10 * NS_PER_MS)

const bool dbi_is_supported = true;

/* Made to prove that one can be, and given to the first thread. */
static struct engine *_Atomic spare_engine;

void dbi_install_code_reader(void)
{
    if (forms_start() == 0)
        sites_use_reader(&x86_code_reader);
}

static int start_once(const char **obstacle)
{
    struct module module;

    *obstacle = libraries_find_foreign_runtime();
    if (!*obstacle)
        *obstacle = host_has_shadow_stack() ? HOST_HAS_SHADOW_STACK : engine_disabled_reason();
    if (*obstacle)
        return -EPERM;
    if (host_prepare() != 0)
        *obstacle = "the CPU lacks XSAVE; --backend clock gives times";
    else if (forms_start() != 0)
        *obstacle = ZYDIS_SONAME " cannot be loaded; install Zydis there, or add its folder to "
                                 "LD_LIBRARY_PATH";
    else if (modules_find((uintptr_t)start_once, &module) != 0)
        *obstacle = "/proc/self/maps cannot be read; mount /proc";
    return *obstacle ? -ENOSYS : 0;
}

int dbi_start(const struct engine_request *request, struct event_set *events, const char **obstacle)
{
    static bool was_started; /* here, or in the process that forked this one */
    int result = was_started ? 0 : start_once(obstacle);

    if (result)
        return result;
    was_started = true;
    engine_listener = request->listener;
    dbi_signal_entry = signal_arrived;
    sites_use_reader(&x86_code_reader);
    if (request->simulates_caches)
        simulation_start(request->shared_folder);
    if (request->has_windows)
        windows_start();
    if (!engine_disabled_reason()) {
        spare_engine = engine_new();
        if (!spare_engine) {
            *obstacle = "executable memory for its code cache was refused; raise ulimit -v, or "
                        "use --backend clock for times";
            return -ENOMEM;
        }
        handlers_start();
    }
    cost_describe_events(events);
    simulation_describe_events(events);
    return 0;
}

/* An engine stays with its rows, whose sites its translations name. */
static void *thread_open(void *previous, struct row_table *rows)
{
    struct engine *engine = previous;

    if (engine_disabled_reason())
        return NULL;
    if (!engine)
        engine = atomic_exchange(&spare_engine, NULL);
    if (!engine)
        engine = engine_new();
    if (!engine)
        return NULL;
    engine->counters.rows = rows;
    engine->counters.slot_ps = overhead_measure_slot_ps();
    if (previous && engine->is_whole != rows->charges_empty_path)
        engine_flush(engine);
    engine->is_whole = rows->charges_empty_path;
    engine->counters.has_dirty_flags = !engine->is_whole;
    engine->state = STATE_RUNTIME;
    syscalls_watch_all(engine);
    windows_begin_thread(engine);
    dbi_engine = engine;
    return engine;
}

static void thread_close(void *counters)
{
    struct engine *engine = counters;

    dbi_engine = NULL;
    if (!engine)
        return;
    windows_close(engine);
    engine_release_signals(engine);
    engine->state = STATE_OUTSIDE;
    engine->is_counting = engine->translating = false;
    engine_end_native_stretch(engine, monotonic_ns());
}

static void complete_reading(struct engine *engine, uint64_t now_ns, struct source_reading *reading)
{
    uint64_t native_since_ns = engine->native_since_ns;
    uint64_t frozen_since_ns = engine->windows.frozen_since_ns;

    *reading = (struct source_reading){
        .time_ns = (frozen_since_ns ? frozen_since_ns : now_ns) - engine->stalled_ns,
        .uncounted_ns = engine->uncounted_ns,
        .overhead_ps =
            engine->counters.totals.overhead_ps + engine->dispatches * OVERHEAD_DISPATCH_PS,
        .events = engine->counters.totals.events,
    };
    if (native_since_ns && native_since_ns < now_ns)
        reading->uncounted_ns += now_ns - native_since_ns;
    if (engine->next_watch_ns && now_ns >= engine->next_watch_ns && engine == dbi_engine)
        syscalls_watch_all(engine);
}

static void peek(void *counters, uint64_t now_ns, struct source_reading *reading)
{
    struct engine *engine = counters;

    if (!engine) {
        *reading = uncounted_reading(now_ns);
        return;
    }
    counters_collect(&engine->counters);
    complete_reading(engine, now_ns, reading);
}

static void read_counters(void *counters, uint64_t now_ns, struct source_reading *reading)
{
    struct engine *engine = counters;

    if (!engine) {
        peek(engine, now_ns, reading);
        return;
    }
    if (engine->log)
        access_log_simulate(engine);
    counters_collect_dirty(&engine->counters);
    if (engine->native_since_ns)
        engine_end_native_stretch(engine, now_ns);
    complete_reading(engine, now_ns, reading);
    engine->last_read_ns = now_ns;
}

static void set_counting(void *counters, bool is_counting)
{
    struct engine *engine = counters;
    const char *reason = engine ? NULL : engine_disabled_reason();

    if (engine)
        engine->is_counting = is_counting;
    else if (is_counting)
        ledger_add_notice(NOTICE_RAN_NATIVELY, "", 0,
                          reason ? reason : "a thread without memory for a code cache");
}

/* A thread is outside the cache only for the runtime, or where nothing counts. */
static site_id code_site_at(const struct engine *engine, uintptr_t pc)
{
    if (engine && syscalls_is_programs_call(pc))
        return engine->site_of_call;
    if (!engine || !cache_contains(&engine->cache, pc))
        return NO_SITE;
    const struct state_map *map =
        cache_state_map_at(&engine->cache, (uint32_t)(pc - (uintptr_t)engine_code(engine, 0)));
    return map->is_slowed ? NO_SITE : map->code_site;
}

static bool is_in_waiting_library(const struct engine *engine, site_id site)
{
    return site != NO_SITE && !engine->counters.rows->sites[site].site.path;
}

static site_id site_at(void *counters, uintptr_t pc)
{
    const struct engine *engine = counters;
    site_id site = code_site_at(engine, pc);

    if (!is_in_waiting_library(engine, site))
        return site;
    uint32_t call = engine->sampled_call != NO_SITE ? engine->sampled_call : engine->entered_call;
    return call != NO_SITE ? (site_id)call : site;
}

void dbi_note_timer(uintptr_t pc)
{
    struct engine *engine = dbi_engine;

    if (!engine)
        return;
    if (is_in_waiting_library(engine, code_site_at(engine, pc)))
        engine->sampled_call = engine->entered_call;
    uint64_t now_ns = monotonic_ns();
    if (now_ns < engine->next_slot_measurement_ns)
        return;
    engine->counters.slot_ps = overhead_update_slot_ps(engine->counters.slot_ps);
    engine->next_slot_measurement_ns = now_ns + SLOT_MEASUREMENT_SPACING_NS;
}

static uint64_t wakings(void *counters)
{
    return counters ? ((const struct engine *)counters)->wakings : 0;
}

const struct thread_counting dbi_counting = {
    .read = read_counters,
    .peek = peek,
    .thread_open = thread_open,
    .thread_close = thread_close,
    .set_counting = set_counting,
    .site_at = site_at,
    .excuses_wait = windows_excuse_wait,
    .wakings = wakings,
};

void dbi_forget_parent(void)
{
    spare_engine = NULL;
    engines_forget_parent();
}
