#include "preload/process/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/launch/launchers.h"
#include "common/wire/environment.h"
#include "preload/base/memory.h"
#include "preload/base/proc.h"
#include "preload/base/seccomp.h"
#include "preload/base/settings.h"
#include "preload/code/generated.h"
#include "preload/code/imports.h"
#include "preload/code/sites.h"
#include "preload/engine/gate.h"
#include "preload/ledger/handover.h"
#include "preload/ledger/sender_start.h"
#include "preload/ledger/writer.h"
#include "preload/process/child_environment.h"
#include "preload/process/host_libc.h"
#include "preload/process/program.h"
#include "preload/sources/choose.h"
#include "preload/threads/own_thread.h"
#include "preload/threads/threads.h"
#include "preload/threads/timer.h"

static struct {
    spinlock lock;
    bool start_was_tried;
    bool counts_whole; /* and so will its forked children */
    bool is_bystander; /* it only starts others, and is not measured */
    bool has_child;
    pid_t pid; /* as of the load, or the last fork that was seen */
    uint64_t start_ns;
    struct launcher_place place;
} process;

/* These are found once, and hold for forked children. */
static bool was_prepared, has_foreign_runtime, uses_timers;
static _Atomic bool was_loaded;

static const struct engine_listener listener;

static void forget_parent(void)
{
    process.lock = false;
    process.start_was_tried = process.has_child = false;
    process.pid = getpid();
    process.start_ns = clock_ns(CLOCK_REALTIME);
    memory_forget_parent();
    modules_forget_parent();
    sites_forget_parent();
    dbi_forget_parent();
    threads_forget_parent();
    ledger_forget_parent();
}

/* A debugger would stop at our signals, and a virtual machine has its own ideas about stacks. */
static void prepare_once(void)
{
    if (was_prepared)
        return;
    was_prepared = true;
    generated_find_compilers();
    has_foreign_runtime = libraries_find_foreign_runtime() != NULL;
    uses_timers = !process_is_sandboxed && !has_foreign_runtime && !proc_is_traced() &&
                  timer_claim_signal() == 0;
}

static void describe(struct ledger_header *header, bool has_regions)
{
    *header = (struct ledger_header){
        .run_id = settings.run_id,
        .slice_start_ns = settings.slice_start_ns,
        .slice_end_ns = settings.has_slice ? MAX(settings.slice_end_ns, 1) : 0,
        .epoch_offset_ns = clock_ns(CLOCK_REALTIME) - monotonic_ns(),
        .process = { .id = random_id(),
                     .pass = settings.pass,
                     .has_regions = has_regions,
                     .rank = process.place.rank,
                     .world_size = process.place.world_size,
                     .start_ns = process.start_ns,
                     .pid = (uint32_t)process.pid,
                     .started_programs = process.has_child },
    };
    text_copy(header->process.host, sizeof(header->process.host), settings.host);
    text_copy(header->process.name, sizeof(header->process.name), program_name());
    text_copy(header->program, sizeof(header->program), program_invocation_short_name);
    if (process_is_sandboxed)
        return;
    proc_read_command(header->command, sizeof(header->command));
    header->process.quota = cpu_quota_read("");
}

/* A program is counted whole until it begins a region, since it may never reach one. */
static void start_measuring(bool has_regions, bool is_at_region)
{
    static struct ledger_header header; /* too large for a coroutine's stack */
    static struct notice problem;
    const struct source_request request = { .has_regions = has_regions, .listener = &listener };

    prepare_once();
    describe(&header, has_regions);
    const struct source *source =
        source_choose(settings_value(ENV_BACKEND, "auto"), request, &header.process, &problem);
    header.may_exit_unseen = has_foreign_runtime && source == &clock_source;
    if (!source || handover_begin(&header) != 0)
        return;
    if (*problem.detail)
        ledger_add_notice(problem.kind, "", 0, problem.detail);
    if (settings.has_slice)
        ledger_add_notice(NOTICE_CAVEAT, "", 0,
                          "this is a slice of the run, as --start-after or --duration asked for, "
                          "so its totals are not those of the whole program");
    gate_never_translates = source != &dbi_source;
    if (gate_never_translates && uses_timers)
        dbi_install_code_reader();
    process.is_bystander = false;
    process.counts_whole = !is_at_region && !process_is_sandboxed;
    const struct threads_plan plan = { source->counting, process.counts_whole, uses_timers };
    if (threads_start(&plan) != 0)
        threads_note_lack_of_memory();
}

static void start_once(bool has_regions, bool is_at_region)
{
    spinlock_take(&process.lock);
    if (settings.run_id && !process.start_was_tried) {
        int cancel_state;

        process.start_was_tried = true;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        start_measuring(has_regions, is_at_region);
        pthread_setcancelstate(cancel_state, NULL);
    }
    spinlock_release(&process.lock);
}

/* A system call of the program's own making runs no atfork handler, and passes no hook. */
static bool is_child_of_unseen_fork(void)
{
    return process.start_was_tried && !*threads_are_measured && !process_is_sandboxed &&
           process.pid != getpid();
}

/* The child of a program that has begun a region starts afresh at its first. */
static void begin_forked_child(UNUSED void *data, UNUSED size_t number)
{
    forget_parent();
    if (process.counts_whole && !process_is_sandboxed)
        start_once(false, false);
}

void process_note_fork(void)
{
    if (settings.run_id)
        gate_call(begin_forked_child, NULL, 0);
}

void process_note_child(void)
{
    process.has_child = true;
    if (*threads_are_measured)
        ledger_header()->process.started_programs = true;
}

static void load(UNUSED void *data, size_t may_start)
{
    host_libc_require();
    if (atomic_exchange(&was_loaded, true) || getenv(ENV_SENDER))
        return;
    settings_read();
    if (!settings.run_id)
        return;
    process.pid = getpid();
    process.start_ns = clock_ns(CLOCK_REALTIME);
    process.place = launcher_place_find();
    sender_prepare();
    program_find();
    pthread_atfork(process_note_child, NULL, process_note_fork);
    imports_bind_region_hooks();
    bool has_regions = imports_use_region_hooks();
    process.is_bystander = !has_regions && program_is_bystander();
    if (may_start && !process.is_bystander)
        start_once(has_regions && !settings.counters.ignores_regions, false);
    child_environment_restore_own();
}

__attribute__((constructor)) void process_load(void)
{
    if (!was_loaded)
        gate_call(load, NULL, true);
}

int process_start(void)
{
    load(NULL, false);
    if (is_child_of_unseen_fork())
        forget_parent();
    process.counts_whole &= settings.counters.ignores_regions;
    start_once(!settings.counters.ignores_regions, !settings.counters.ignores_regions);
    return *threads_are_measured ? 0 : -ENODEV;
}

bool process_is_measured(void)
{
    return *threads_are_measured && (process_is_sandboxed || process.pid == getpid());
}

void process_set_rank(int32_t rank)
{
    process.place.rank = rank;
    if (*threads_are_measured)
        ledger_header()->process.rank = rank;
}

static void prepare_for_exec(UNUSED void *data, UNUSED size_t number)
{
    threads_checkpoint_all();
    handover_before_exec();
}

void process_before_exec(void)
{
    if (process_is_measured())
        gate_call(prepare_for_exec, NULL, 0);
}

void process_after_failed_exec(void)
{
    if (process_is_measured())
        handover_after_failed_exec();
}

static void finish(UNUSED void *data, size_t ends_caller)
{
    threads_finish(ends_caller);
    handover_finish();
}

__attribute__((destructor)) void process_finish(void)
{
    if (process_is_measured())
        gate_call(finish, NULL, true);
    else if (process.counts_whole && is_child_of_unseen_fork())
        program_note_unseen_fork();
    else if (process.is_bystander && !process_is_sandboxed && process.pid == getpid())
        program_note_if_it_worked(process.has_child);
}

static void enter_sandbox(bool is_strict)
{
    dbi_disable("a process that installs its own seccomp filter");
    if (*threads_are_measured && !process_is_sandboxed) {
        threads_prepare_for_sandbox();
        ledger_stop_growing();
    }
    process_is_sandboxed = true;
    if (!is_strict)
        return;
    if (*threads_are_measured) {
        ledger_add_notice(NOTICE_STRICT_SECCOMP, "", 0, "");
        threads_checkpoint_all();
        ledger_header()->ending = LEDGER_EXITED;
    }
    threads_stop_measuring();
    settings.run_id = 0;
}

static void enter_sandbox_in_gate(UNUSED void *data, size_t is_strict)
{
    enter_sandbox(is_strict);
}

void process_enter_sandbox(bool is_strict)
{
    gate_call(enter_sandbox_in_gate, NULL, is_strict);
}

static void begin_new_thread(UNUSED void *data, UNUSED size_t number)
{
    threads_add_whole(NULL);
}

static void before_unhooked_exec(char *const *environment)
{
    enum child_environment state = child_environment_classify(environment);

    if (state == ENVIRONMENT_TO_REPAIR || state == ENVIRONMENT_WITHOUT_PRELOAD)
        program_note_unseen_exec();
    prepare_for_exec(NULL, 0);
}

/* The hooks have seen to most of these already, but a program can make them by itself. */
static void before_possible_end(long number, const long arguments[6])
{
    bool is_exec = number == SYS_execve || number == SYS_execveat;

    if (number == SYS_exit)
        threads_checkpoint_own();
    else if (number == SYS_exit_group && *threads_are_measured)
        finish(NULL, false);
    else if (is_exec && *threads_are_measured && ledger_header()->ending == LEDGER_NOT_ENDED)
        before_unhooked_exec((char *const *)arguments[number == SYS_execve ? 2 : 3]);
    else if (!is_exec)
        threads_checkpoint_all();
}

static const struct engine_listener listener = {
    .thread_started = begin_new_thread,
    .process_forked = begin_forked_child,
    .before_sites_change = own_thread_take_samples,
    .before_system_call = own_thread_checkpoint_if_affordable,
    .before_possible_end = before_possible_end,
    .after_long_stall = own_thread_discount_stall,
    .thread_went_native = own_thread_hurry_timer,
    .sandbox_entered = enter_sandbox,
};
