#include "preload/runtime.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/wire/environment.h"
#include "preload/dbi/dbi.h"
#include "preload/gate.h"
#include "preload/guest.h"
#include "preload/host/identity.h"
#include "preload/host/imports.h"
#include "preload/host/own_threads.h"
#include "preload/ledger_writer.h"
#include "preload/regions/followed_threads.h"
#include "preload/regions/threads.h"
#include "preload/regions/whole_threads.h"
#include "preload/sender/last_thread.h"
#include "preload/sender/sender.h"

/* Copied at load time, because programs change their environment. */
static struct {
    bool was_read;
    uint64_t run_id; /* 0 outside a run */
    uint32_t pass;
    char backend[16];
    struct counter_request counters;
    struct route route;
    char ledger_dir[PATH_MAX];
} settings;

static struct {
    spinlock lock;
    bool start_was_tried; /* in this process, or else in one that it was forked from */
    pid_t pid;
    uint64_t start_ns;
    struct launcher_place place;
    bool forked_behind_libc; /* so libc's locks may be held by threads that are gone */
    const struct source *source;
    bool *measuring; /* in a page that the kernel wipes at a fork */
} runtime;

bool runtime_is_sandboxed, runtime_ignores_regions;

static const bool not_measuring;
const volatile bool *runtime_measuring = &not_measuring;

static const char *variable(const char *name, const char *fallback)
{
    const char *value = getenv(name);

    return value ? value : fallback;
}

static void read_settings(void)
{
    if (settings.was_read)
        return;
    settings.was_read = true;
    settings.run_id = strtoull(variable(ENV_RUN_ID, "0"), NULL, 16);
    settings.pass = (uint32_t)strtoul(variable(ENV_PASS, "0"), NULL, 10);
    text_copy(settings.backend, sizeof(settings.backend), variable(ENV_BACKEND, "auto"));
    text_copy(settings.ledger_dir, sizeof(settings.ledger_dir), variable(ENV_LEDGER_DIR, ""));
    settings.counters = counter_request_import();
    route_read(&settings.route);
    settings.route.request.run_id = settings.run_id;
    settings.route.request.metrics = settings.counters.metrics;
    runtime_ignores_regions = settings.counters.ignores_regions;
    runtime.start_ns = clock_ns(CLOCK_REALTIME);
    runtime.place = identity_from_launcher();
}

/* The child is a new process with one thread. It starts afresh at its first region. */
static void forget_parent(void)
{
    runtime.lock = false;
    runtime.start_was_tried = false;
    runtime.start_ns = clock_ns(CLOCK_REALTIME);
    runtime.source = NULL;
    if (runtime.measuring)
        *runtime.measuring = false;
    dbi_forget_parent();
    threads_forget_parent();
    whole_threads_forget();
    ledger_forget_parent();
    sender_forget_parent();
    own_threads_forget_parent();
    last_thread_watch_main();
}

static bool make_measuring_flag(void)
{
    if (runtime.measuring)
        return true;
    size_t size = (size_t)getpagesize();
    runtime.measuring = reserve_pages(NULL, size, PROT_READ | PROT_WRITE);
    if (!runtime.measuring)
        return false;
    madvise(runtime.measuring, size, MADV_WIPEONFORK);
    runtime_measuring = runtime.measuring;
    return true;
}

/* Returns false if there is nothing to measure until a region turns up. */
static bool start_measuring(bool has_regions)
{
    struct process_info process = {
        .id = random_id(),
        .pass = settings.pass,
        .has_regions = has_regions,
        .rank = runtime.place.rank,
        .world_size = runtime.place.world_size,
        .start_ns = runtime.start_ns,
    };
    const struct source_request request = { settings.counters, settings.pass, has_regions, false,
                                            settings.ledger_dir };
    struct notice problem;

    gethostname(process.host, sizeof(process.host) - 1);
    /* Even on a shared file system, a mapped file is no way to reach another host. */
    if (route_is_remote(&settings.route, process.host))
        *settings.ledger_dir = '\0';
    const struct source *source = source_choose(settings.backend, request, &process, &problem);
    if (!source)
        return false;
    if (!make_measuring_flag() || !ledger_create(settings.ledger_dir, settings.run_id, &process) ||
        !threads_start(source))
        return true;
    if (*problem.detail)
        ledger_add_notice(problem.kind, "", 0, problem.detail);
    runtime.pid = getpid();
    runtime.source = source;
    gate_never_translates = source != &dbi_source;
    *runtime.measuring = true;
    if (!has_regions && source->whole_thread_counters)
        whole_threads_start(source->whole_thread_counters());
    bool has_sender = !runtime_is_sandboxed &&
                      !(runtime.forked_behind_libc && ledger_is_on_file()) &&
                      sender_start(&settings.route);
    if (!has_sender)
        whole_threads_forget();
    last_thread_guard();
    if (!has_regions && !source->whole_thread_counters && !runtime_is_sandboxed)
        followed_threads_start(source == &dbi_source,
                               source == &dbi_source || (!*problem.detail && dbi_can_sample()));
    return true;
}

static void start_once(bool has_regions)
{
    spinlock_take(&runtime.lock);
    read_settings();
    if (settings.run_id && !runtime.start_was_tried) {
        int cancel_state;

        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        runtime.start_was_tried = start_measuring(has_regions);
        pthread_setcancelstate(cancel_state, NULL);
    }
    spinlock_release(&runtime.lock);
}

const struct source *runtime_start(void)
{
    /* A raw fork system call runs no atfork handler. */
    if (runtime.source && !*runtime_measuring && runtime.pid != getpid()) {
        forget_parent();
        runtime.forked_behind_libc = true;
    }
    start_once(!runtime_ignores_regions);
    return runtime.source;
}

void runtime_finish(const char *unused, size_t unused_length)
{
    (void)unused;
    (void)unused_length;
    if (*runtime_measuring)
        threads_record_progress();
    if (!runtime_belongs_to_this_process())
        return;
    followed_threads_finish();
    atomic_store(&ledger_header()->exited, true);
    sender_stop();
}

bool runtime_belongs_to_this_process(void)
{
    return *runtime_measuring && (runtime_is_sandboxed || runtime.pid == getpid());
}

void runtime_set_rank(int32_t rank)
{
    runtime.place.rank = rank;
    if (*runtime_measuring)
        ledger_header()->process.rank = rank;
}

void runtime_enter_sandbox(bool strict)
{
    const char *what = "a process that installs its own seccomp filter";

    dbi_retire(what);
    if (*runtime_measuring && !runtime_is_sandboxed) {
        threads_prepare_for_sandbox();
        ledger_stop_growing();
        sender_stop();
        own_threads_await_end();
    }
    runtime_is_sandboxed = true;
    if (strict && *runtime_measuring) {
        ledger_add_notice(NOTICE_STRICT_SECCOMP, "", 0, "");
        threads_record_progress();
        *runtime.measuring = false;
    }
    if (strict) {
        runtime.source = NULL;
        settings.run_id = 0;
    }
}

static void start_whole(const char *unused, size_t unused_length)
{
    (void)unused;
    (void)unused_length;
    start_once(false);
}

/* The child has left the code cache and has one thread, so forgetting needs no gate. */
static void on_fork_in_child(void)
{
    bool was_counted_whole = whole_threads_are_counted() || followed_threads_are_wanted();
    int saved_errno = errno;

    forget_parent();
    errno = saved_errno;
    if (was_counted_whole)
        gate_call(start_whole, NULL, 0);
}

/* Starting now, not at the first region, lets the collector tell a program that never reached its
 * regions from one that has none, and keeps the loader out of the program's threads. */
static void start_at_load(const char *unused, size_t unused_length)
{
    (void)unused;
    (void)unused_length;
    read_settings();
    if (!settings.run_id)
        return;
    pthread_atfork(NULL, NULL, on_fork_in_child);
    last_thread_watch_main();
    bool has_regions = imports_bind_region_hooks() && !runtime_ignores_regions;
    if (has_regions || !identity_is_bystander(settings.route.request.is_detached))
        start_once(has_regions);
}

__attribute__((constructor)) void runtime_load(void)
{
    static _Atomic bool was_called;

    if (!atomic_exchange(&was_called, true))
        gate_call(start_at_load, NULL, 0);
}

__attribute__((destructor)) static void on_exit_of_process(void)
{
    gate_call(runtime_finish, NULL, 0);
}
