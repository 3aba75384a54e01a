#include "preload/dbi/lane.h"

#include <link.h>
#include <pthread.h>

#include "common/base/clock.h"
#include "preload/dbi/dbi.h"
#include "preload/dbi/engine.h"
#include "preload/dbi/host.h"
#include "preload/dbi/signals.h"
#include "preload/dbi/simulation/log.h"
#include "preload/dbi/sites/sites.h"

static struct lane *_Atomic lanes;

/* Held around the loader's lock, which a fork would leave taken in the child. */
static spinlock loader_guard;

static struct lane *acquire(const struct ledger_thread *entry)
{
    for (struct lane *lane = lanes; lane; lane = lane->next) {
        if (!atomic_exchange(&lane->in_use, true))
            return lane;
    }
    struct lane *lane = reserve_pages(NULL, sizeof(*lane), PROT_READ | PROT_WRITE);
    if (!lane)
        return NULL;
    madvise(lane, sizeof(*lane), MADV_DONTFORK);
    lane->in_use = true;
    lane->accounts.owner = entry;
    lane->next = lanes;
    while (!atomic_compare_exchange_weak(&lanes, &lane->next, lane))
        continue;
    return lane;
}

static void take_loader_guard(void)
{
    spinlock_take(&loader_guard);
}

static void release_loader_guard(void)
{
    spinlock_release(&loader_guard);
}

bool dbi_can_sample(void)
{
    static bool guards_forks;

    if (host_obstacle() || !decoder_load())
        return false;
    if (!guards_forks)
        pthread_atfork(take_loader_guard, release_loader_guard, release_loader_guard);
    return guards_forks = true;
}

struct lane *dbi_lane_open(const struct ledger_thread *entry, bool counts)
{
    struct lane *lane = host_retirement() ? NULL : acquire(entry);

    if (lane && counts && !lane->engine && (lane->engine = engine_acquire()))
        engine_attach(lane->engine, lane);
    if (lane && counts && !lane->engine) {
        lane->in_use = false;
        return NULL;
    }
    if (!lane)
        return NULL;
    if (counts) {
        lane->engine->state = STATE_RUNTIME;
        lane->engine->in_region = true;
        dbi_engine = lane->engine;
    }
    lane->last_sampled = NO_ACCOUNT;
    sampler_start(&lane->sampler);
    return lane;
}

/* Under an engine, a thread is outside the cache only for the runtime, or where nothing counts. */
static account_id account_at(struct lane *lane, uintptr_t pc)
{
    const struct engine *engine = lane->engine;
    struct module module;

    if (engine && !cache_contains(&engine->cache, pc))
        return NO_ACCOUNT;
    if (engine)
        return cache_mark_at(&engine->cache, (uint32_t)(pc - (uintptr_t)engine_code(engine, 0)))
            ->account;
    if (!modules_find(pc, &module) || module.kind >= MODULE_RUNTIME)
        return NO_ACCOUNT;
    struct site_range range = sites_find(&module, pc);
    return accounts_find(&lane->accounts, &range.site);
}

void lane_collect(struct lane *lane)
{
    for (struct tick tick; sampler_take(&lane->sampler, &tick);) {
        lane->last_sampled = account_at(lane, tick.pc);
        accounts_add_time(&lane->accounts, lane->last_sampled, tick.at_ns, lane->sampler.period_ns,
                          true);
    }
    if (lane->engine)
        counters_collect(&lane->engine->counters);
}

/* While the loader calls this, it unmaps no code. */
static int collect_natively(struct dl_phdr_info *first_object, size_t size, void *argument)
{
    static unsigned long long seen_changes;
    struct lane *lane = argument;

    (void)size;
    if (seen_changes != first_object->dlpi_adds + first_object->dlpi_subs)
        modules_read_again();
    seen_changes = first_object->dlpi_adds + first_object->dlpi_subs;
    lane_lock(lane);
    lane_collect(lane);
    lane_unlock(lane);
    return 1;
}

void dbi_lane_read(struct lane *lane, uint64_t now_ns, struct reading *reading)
{
    struct engine *engine = lane->engine;

    *reading = (struct reading){ .time_ns = now_ns };
    if (!engine) {
        take_loader_guard();
        dl_iterate_phdr(collect_natively, lane);
        release_loader_guard();
        return;
    }
    lane_lock(lane);
    lane_collect(lane);
    *reading = engine->counters.totals;
    lane_unlock(lane);
    engine_fill_times(engine, now_ns, reading);
}

void dbi_lane_stop_sampling(struct lane *lane)
{
    lane_lock(lane);
    sampler_stop(&lane->sampler);
    lane_unlock(lane);
}

void dbi_lane_settle(struct lane *lane)
{
    if (lane->engine)
        access_log_simulate(lane->engine);
}

void dbi_lane_close(struct lane *lane)
{
    struct engine *engine = lane->engine;

    lane_lock(lane);
    accounts_add_time(&lane->accounts, lane->last_sampled, monotonic_ns(),
                      sampler_time_since_tick(&lane->sampler), false);
    sampler_stop(&lane->sampler);
    lane_unlock(lane);
    if (engine) {
        dbi_engine = NULL;
        signals_release(engine);
        engine_leave(engine);
    }
    lane->in_use = false;
}

void dbi_lane_pause(struct lane *lane, bool paused)
{
    if (lane->engine)
        lane->engine->in_region = !paused;
}

void lanes_forget_parent(void)
{
    lanes = NULL;
    sampler_forget_parent();
    sites_forget_parent();
}
