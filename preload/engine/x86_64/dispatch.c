/* The dispatcher: where translated code comes when it cannot go on by itself. It runs with signals
 * blocked, at any point of the program, so it never calls malloc or takes a lock of libc's. */
#include <errno.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/engine/x86_64/access_log.h"
#include "preload/engine/x86_64/entry.h"
#include "preload/engine/x86_64/hot_traces.h"
#include "preload/engine/x86_64/stubs.h"
#include "preload/engine/x86_64/syscalls.h"
#include "preload/engine/x86_64/translate.h"
#include "preload/engine/x86_64/windows.h"

static bool counts_in(const struct module *module, enum mode callers)
{
    return module->kind == MODULE_PROGRAM || module->kind == MODULE_GENERATED ||
           (module->kind != MODULE_WAITING && mode_counts(callers));
}

/* The first run of a page of new code would take its page fault in the program's time. */
static void touch_new_code(const struct engine *engine, uint32_t from)
{
    for (uint32_t offset = roundup(from, 4096); offset < engine->cache.code.offset; offset += 4096)
        (void)*(const volatile uint8_t *)engine_code(engine, offset);
}

/* NULL, with the reason in `obstacle`, if the target cannot be translated. */
static struct fragment *find_or_translate(struct engine *engine, enum mode callers,
                                          const char **obstacle)
{
    uintptr_t pc = engine->target;
    struct module module;

    if (engine_find_module(engine, pc, &module) != 0) {
        *obstacle = "a jump to an address that /proc/self/maps does not list as code";
        return NULL;
    }
    if (module.kind == MODULE_VIRTUAL_MACHINE) {
        *obstacle = HOLDS_VIRTUAL_MACHINE;
        dbi_disable(*obstacle);
        return NULL;
    }
    if (!module.is_readable) {
        *obstacle = "code that can be run but not read";
        return NULL;
    }
    enum mode mode = mode_for(counts_in(&module, callers), engine->windows.is_open);
    struct fragment *fragment = cache_find(&engine->cache, pc, mode);
    if (!fragment)
        fragment = translate(engine, pc, mode, callers, &module);
    if (fragment)
        return fragment;
    if (is_debuggers_breakpoint(pc, module.end)) {
        *obstacle = "a process that a debugger stops at breakpoints";
        dbi_disable(*obstacle);
    } else {
        *obstacle = "an instruction that it does not know or cannot move";
    }
    return NULL;
}

/* The dispatcher must see a thread go into a window, and leave the code that logs. */
static bool may_link(enum mode from, enum mode to)
{
    if (from == MODE_OBSERVED)
        return to == MODE_OBSERVED;
    return mode_is_in_window(from) == mode_is_in_window(to);
}

static void connect_fragment(struct engine *engine, const struct state_map *request,
                             struct fragment *fragment)
{
    struct cache *cache = &engine->cache;

    engine->continuation = engine_code(engine, fragment->offset);
    if (!may_link(request->mode, fragment->mode))
        return;
    if (request->request == REQUEST_LINK) {
        cache_link(cache, request->subject, fragment);
    } else if (request->request == REQUEST_LOOKUP && !fragment->in_branch_table[request->mode]) {
        fragment->in_branch_table[request->mode] = true;
        emit_target_check(engine, fragment->pc, request->mode, fragment->code_site);
        cache_link(cache, x86_jump(&cache->code), fragment);
    }
}

static bool goes_on_recording(struct engine *engine, const struct state_map *request)
{
    return (request->request == REQUEST_START_RECORDING || request->request == REQUEST_RECORD) &&
           hot_traces_record(engine, request);
}

/* Returns whether the thread goes on in code that logs for a window. */
static bool go_to_target(struct engine *engine, struct state_map request)
{
    const struct fragment *found = NULL;

    /* Another thread may change code, and empty our branch table, while we add to it. */
    do {
        if (engine->generation != modules_generation() || !translate_has_room(engine)) {
            engine_flush(engine);
            request.request = REQUEST_LOOKUP; /* the jump to link has gone */
        }
        uint32_t old_size = engine->cache.code.offset;
        if (!goes_on_recording(engine, &request)) {
            const char *obstacle = NULL;
            struct fragment *fragment = find_or_translate(engine, request.mode, &obstacle);

            found = fragment;
            if (fragment)
                connect_fragment(engine, &request, fragment);
            else
                engine_go_native(engine, obstacle);
        }
        touch_new_code(engine, old_size);
    } while (engine->translating && engine->generation != modules_generation());
    return found && found->mode == MODE_OBSERVED && engine->windows.is_open;
}

/* The way out of the dispatcher and back in cannot be timed from inside. It takes no longer than
 * the shortest time between two visits, so that much is kept out of the program's time. */
static void stall_for_crossing(struct engine *engine, uint64_t now_ns)
{
    if (engine->last_dispatch_ns > engine->last_read_ns) {
        engine->crossing_ns = MIN(engine->crossing_ns, now_ns - engine->last_dispatch_ns);
        engine->stalled_ns += engine->crossing_ns;
    }
    engine->dispatches++;
}

static void simulate_caches(struct engine *engine, const struct state_map *request)
{
    rows_lock(engine->counters.rows);
    if (access_log_is_full(engine))
        access_log_simulate(engine);
    if (request->request == REQUEST_SIMULATE_REPEAT) {
        const struct string_access string = string_access_at(engine, request);

        access_log_simulate_string(engine, &string);
    }
    rows_unlock(engine->counters.rows);
}

/* Each change empties the cache, so a program that does little else would hardly get on. Nor would
 * one that runs much code between changes, as an emulator does, for all of it is translated anew.
 */
static bool changes_all_the_time(struct engine *engine)
{
    enum { QUICK_CHANGES_MAX = 1000, COSTLY_CHANGES_MAX = 16, COSTLY_STALL_MAX_S = 2 };
    /* New translations also run slowly, so a stall of one part in this many is costly. */
    enum { COSTLY_PARTS = 8 };
    struct code_changes *changes = &engine->changes;
    uint64_t time_ns = engine->last_dispatch_ns - engine->stalled_ns;
    uint64_t ran_ns = time_ns - MIN(changes->last_ns, time_ns);

    if (ran_ns > NS_PER_MS)
        changes->quick = 0;
    if (engine->stalled_ns < changes->last_stalled_ns + ran_ns / COSTLY_PARTS ||
        changes->last_ns == 0) {
        changes->costly = 0;
        changes->stalled_before_costly_ns = engine->stalled_ns;
    }
    changes->last_ns = time_ns;
    changes->last_stalled_ns = engine->stalled_ns;
    changes->quick++;
    changes->costly++;
    return changes->quick > QUICK_CHANGES_MAX ||
           (changes->costly > COSTLY_CHANGES_MAX &&
            engine->stalled_ns > changes->stalled_before_costly_ns + COSTLY_STALL_MAX_S * NS_PER_S);
}

/* The next try waits, so that tries take a small part of the program's time. */
static void give_up_on_changes(struct engine *engine)
{
    enum { NATIVE_PER_STALL = 10 };
    uint64_t lost_ns = engine->stalled_ns - engine->changes.stalled_before_costly_ns;

    engine->changes.native_until_ns = monotonic_ns() + NATIVE_PER_STALL * lost_ns;
    engine_go_native(engine, "code that the program rewrites all the time");
}

/* Returns whether the thread goes on in code that logs for a window. */
static bool serve(struct engine *engine, const struct state_map *request)
{
    if (request->request == REQUEST_SYSCALL) {
        syscalls_inspect(engine, request);
        return false;
    }
    if (request->request == REQUEST_SIMULATE_REPEAT) {
        engine->continuation = engine_code(engine, request[1].offset);
        if (request->mode == MODE_OBSERVED)
            engine->windows.string = string_access_at(engine, request);
        return request->mode == MODE_OBSERVED && engine->windows.is_open;
    }
    if (request->request == REQUEST_CHANGED) {
        engine->generation = 0;
        if (changes_all_the_time(engine)) {
            give_up_on_changes(engine);
            return false;
        }
    }
    if (!engine_disabled_reason())
        return go_to_target(engine, *request);
    engine_go_native(engine, engine_disabled_reason());
    return false;
}

void dispatch(struct engine *engine)
{
    uint64_t start_ns = monotonic_ns();
    const struct state_map *request = &engine->cache.state_maps[engine->request_map];
    bool is_syscall = request->request == REQUEST_SYSCALL;
    int saved_errno = errno;

    engine->signal_mask &= ~engine->postponed_signals;
    engine->postponed_signals = 0;
    if (engine->windows.frozen_since_ns)
        start_ns = windows_before_dispatch(engine, request, start_ns);
    else
        stall_for_crossing(engine, start_ns);
    engine->last_dispatch_ns = start_ns; /* for a return from a signal, which does not come back */
    if (request->pc_source == PC_IN_MAP)
        engine->target = request->pc;

    if (engine->log)
        simulate_caches(engine, request);
    bool goes_on_observed = serve(engine, request);

    /* An inspection may make the system call, whose time is the program's. */
    engine->last_dispatch_ns = monotonic_ns();
    if (!is_syscall)
        engine_stall(engine, engine->last_dispatch_ns - start_ns);
    if (goes_on_observed)
        windows_freeze(engine, engine->last_dispatch_ns);
    if (!engine->translating)
        engine->native_since_ns = engine->last_dispatch_ns;
    errno = saved_errno;
}
