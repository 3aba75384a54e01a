#include "preload/engine/x86_64/syscalls.h"

#include <asm/prctl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "preload/base/seccomp.h"
#include "preload/engine/dbi.h"
#include "preload/engine/x86_64/entry.h"
#include "preload/engine/x86_64/handlers.h"
#include "preload/engine/x86_64/host.h"
#include "preload/engine/x86_64/signals.h"

/* For headers that are older than the kernel. */
enum { ARCH_ENABLE_SHADOW_STACK = 0x5001 };

/* A signal that arrives on the way back from the dispatcher makes the thread come again, so an
 * inspection either makes the call itself or can be repeated. */
struct call {
    struct engine *engine;
    enum mode mode;
    long number;
    long arguments[6];
};

static void complete(const struct call *call, long result)
{
    struct engine *engine = call->engine;

    engine->registers[RAX] = (uint64_t)result;
    engine->registers[RCX] = engine->target + SYSCALL_LENGTH;
    engine->continuation =
        engine_resume_at(engine, engine->target + SYSCALL_LENGTH, mode_counts(call->mode));
}

static void on_sigaction(const struct call *call)
{
    complete(call, handlers_change_action(call->arguments));
}

static void on_sigreturn(const struct call *call)
{
    signals_return(call->engine);
}

static uint64_t clone_flags(const struct call *call)
{
    if (call->number == CLONE3)
        return call->arguments[0] ? *(const uint64_t *)call->arguments[0] : CLONE_VM;
    if (call->number == SYS_clone)
        return (uint64_t)call->arguments[0];
    return call->number == SYS_vfork ? CLONE_VM : 0;
}

/* Only a thread that pthread_create starts has thread-local storage that the runtime can use; the
 * hook for that does not see those of libc's own, as for SIGEV_THREAD. It is the other way round
 * for a process: the hooks see all that libc forks. */
static bool starts_child_to_follow(const struct call *call)
{
    const uint64_t of_pthread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM | CLONE_SIGHAND |
                                CLONE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID |
                                CLONE_CHILD_CLEARTID;
    struct module module;

    if (!call->engine->is_whole || modules_find(call->engine->target, &module) != 0)
        return false;
    if (module.kind == MODULE_SUPPORT)
        return clone_flags(call) == of_pthread;
    return !(clone_flags(call) & (CLONE_VM | CLONE_SETTLS));
}

static void on_clone(const struct call *call)
{
    struct engine *engine = call->engine;
    uintptr_t return_pc = engine->target + SYSCALL_LENGTH;
    size_t first = starts_child_to_follow(call) ? FIRST_FOLLOWING_STUB : 0;

    engine->wakings++;
    engine->after_clone = engine_code(engine, engine->cache.stubs[call->mode].resume);
    for (size_t i = first; i < (first ? CLONE_STUB_COUNT : FIRST_FOLLOWING_STUB); i++) {
        uintptr_t taken_by = 0;

        if (atomic_compare_exchange_strong(&dbi_clone_returns[i], &taken_by, return_pc) ||
            taken_by == return_pc) {
            engine->continuation = dbi_clone_stubs + i * CLONE_STUB_SIZE;
            return;
        }
    }
    engine_go_native(engine, "so many different calls that create a thread or process");
}

/* A pool's threads are woken this way. Those of MPI and OpenMP libraries only wait on one. */
static void on_futex(const struct call *call)
{
    long operation = call->arguments[1] & FUTEX_CMD_MASK;

    if (mode_counts(call->mode) && operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        call->engine->wakings++;
}

static void on_possible_end(const struct call *call)
{
    engine_listener->before_possible_end(call->number, call->arguments);
}

static void note_code_change(long number, const long arguments[6])
{
    bool replaces_memory = number == SYS_munmap || number == SYS_mremap || number == SYS_mprotect ||
                           number == SYS_pkey_mprotect ||
                           (number == SYS_mmap && (arguments[3] & MAP_FIXED));

    if (replaces_memory)
        dbi_code_may_have_changed((uintptr_t)arguments[0], (size_t)arguments[1]);
    if (number == SYS_mremap && (arguments[3] & MREMAP_FIXED))
        dbi_code_may_have_changed((uintptr_t)arguments[4], (size_t)arguments[2]);
    if (number == SYS_shmat && (arguments[2] & SHM_REMAP))
        dbi_code_may_have_changed(0, SIZE_MAX);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker names these. */
extern const char __start_carm_program_calls[] __attribute__((visibility("hidden")));
extern const char __stop_carm_program_calls[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

bool syscalls_is_programs_call(uintptr_t pc)
{
    return pc >= (uintptr_t)__start_carm_program_calls && pc < (uintptr_t)__stop_carm_program_calls;
}

__attribute__((noinline, flatten, section("carm_program_calls"))) static long
call_for_program(const struct call *call)
{
    return kernel_call(call->number, call->arguments);
}

static void on_memory_change(const struct call *call)
{
    struct engine *engine = call->engine;
    site_id site = engine->cache.state_maps[engine->request_map].code_site;

    if (site != engine->site_of_call)
        engine_listener->before_sites_change();
    engine->site_of_call = site;
    complete(call, call_for_program(call));
    note_code_change(call->number, call->arguments);
}

static const char *obstacle_from_arch_prctl(long number, const long arguments[6])
{
    int code = number == SYS_arch_prctl ? (int)arguments[0] : 0;

    if (code == ARCH_SET_FS)
        return "a process that moves its thread-local storage";
    return code == ARCH_ENABLE_SHADOW_STACK ? HOST_HAS_SHADOW_STACK : NULL;
}

static void on_process_control(const struct call *call)
{
    unsigned seccomp_mode = seccomp_mode_requested(call->number, call->arguments);
    const char *obstacle = obstacle_from_arch_prctl(call->number, call->arguments);

    if (seccomp_mode != SECCOMP_MODE_DISABLED)
        engine_listener->sandbox_entered(seccomp_mode == SECCOMP_MODE_STRICT);
    if (obstacle)
        dbi_disable(obstacle);
    if (engine_disabled_reason())
        engine_go_native(call->engine, engine_disabled_reason());
}

static const struct inspector {
    long number;
    void (*inspect)(const struct call *call);
} inspectors[] = {
    { SYS_rt_sigaction, on_sigaction },
    { SYS_rt_sigreturn, on_sigreturn },
    { SYS_clone, on_clone },
    { CLONE3, on_clone },
    { SYS_fork, on_clone },
    { SYS_vfork, on_clone },
    { SYS_futex, on_futex },
    { SYS_execve, on_possible_end },
    { SYS_execveat, on_possible_end },
    { SYS_exit, on_possible_end },
    { SYS_exit_group, on_possible_end },
    { SYS_kill, on_possible_end },
    { SYS_tgkill, on_possible_end },
    { SYS_mmap, on_memory_change },
    { SYS_munmap, on_memory_change },
    { SYS_mremap, on_memory_change },
    { SYS_mprotect, on_memory_change },
    { SYS_pkey_mprotect, on_memory_change },
    { SYS_shmat, on_memory_change },
    { SYS_prctl, on_process_control },
    { SYS_seccomp, on_process_control },
    { SYS_arch_prctl, on_process_control },
};

void syscalls_watch_all(struct engine *engine)
{
    engine->next_watch_ns = 0;
    for (size_t i = 0; i < SYSCALL_FILTER_SIZE; i++)
        engine->syscall_filter[i] = true;
}

static void watch_only_inspected(struct engine *engine)
{
    const uint64_t rest_ns = 10 * NS_PER_MS;

    engine->next_watch_ns = monotonic_ns() + rest_ns;
    for (size_t i = 0; i < SYSCALL_FILTER_SIZE; i++)
        engine->syscall_filter[i] = false;
    for (size_t i = 0; i < ARRAY_LENGTH(inspectors); i++)
        engine->syscall_filter[inspectors[i].number % SYSCALL_FILTER_SIZE] = true;
    /* An OpenMP team makes several for each loop, and they are only looked at for a hint. */
    engine->syscall_filter[SYS_futex] = false;
}

void syscalls_inspect(struct engine *engine, const struct state_map *request)
{
    const long *registers = (const long *)engine->registers;
    const struct call call = {
        .engine = engine,
        .mode = request->mode,
        .number = (int)registers[RAX],
        .arguments = { registers[RDI], registers[RSI], registers[RDX], registers[R10],
                       registers[R8], registers[R9] },
    };

    engine->continuation = engine_code(engine, request[1].offset);
    if (!engine->next_watch_ns && engine_listener->before_system_call() != 0)
        watch_only_inspected(engine);
    for (size_t i = 0; i < ARRAY_LENGTH(inspectors); i++) {
        if (inspectors[i].number == call.number)
            inspectors[i].inspect(&call);
    }
}

void dbi_native_syscall_done(long number, const long arguments[6])
{
    const char *obstacle = obstacle_from_arch_prctl(number, arguments);

    if (dbi_sees_system_calls())
        return;
    if (number == SYS_rt_sigaction)
        handlers_action_was_changed(arguments);
    if (obstacle)
        dbi_disable(obstacle);
    note_code_change(number, arguments);
}
