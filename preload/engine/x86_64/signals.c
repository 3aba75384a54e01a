#include "preload/engine/x86_64/signals.h"

#include <errno.h>
#include <string.h>

#include "preload/engine/dbi.h"
#include "preload/engine/x86_64/entry.h"
#include "preload/engine/x86_64/stubs.h"

/* Kept in a word of the context that the kernel neither writes nor reads. */
#define WAS_UNCOUNTED UINT64_C(0x7465697571626463)

static const int context_index[REGISTER_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

static uintptr_t programs_pc(const struct engine *engine, const struct state_map *map,
                             uintptr_t cache_pc)
{
    if (map->pc_source == PC_IN_TARGET)
        return engine->target;
    if (map->copies == NO_COPIES)
        return map->pc;
    return map->pc + (cache_pc - (uintptr_t)engine_code(engine, map->offset));
}

static void charge_copies_before(struct engine *engine, const struct state_map *map,
                                 uintptr_t cache_pc)
{
    uintptr_t pc = (uintptr_t)engine_code(engine, map->offset);
    struct cost cost = { 0 };

    if (pc == cache_pc)
        return;
    for (struct form form; forms_read_kept(pc, cache_pc, &form); pc += form.length)
        form_add_cost(&form, &cost);
    rows_lock(engine->counters.rows);
    counters_charge_cost(&engine->counters, map->code_site, &cost);
    rows_unlock(engine->counters.rows);
}

enum mode signals_recover_from_cache(struct engine *engine, greg_t *registers)
{
    uint32_t offset = (uint32_t)((uintptr_t)registers[REG_RIP] - (uintptr_t)engine_code(engine, 0));
    const struct state_map *map = cache_state_map_at(&engine->cache, offset);

    for (enum reg reg = RAX; reg < REGISTER_COUNT; reg++) {
        if (map->spilled & REGISTER_BIT(reg))
            registers[context_index[reg]] = (greg_t)engine->registers[reg];
    }
    if (map->pc_source == PC_IN_REQUEST)
        map = &engine->cache.state_maps[engine->request_map];
    if (!map->is_request)
        engine_charge(engine, map->pending, 1);
    if (map->copies == CHARGED_COPIES)
        charge_copies_before(engine, map, (uintptr_t)registers[REG_RIP]);
    if (map->repeating)
        engine_charge(engine, engine->counters.prices[engine->repeat_counter],
                      engine->repeat_start - (uint64_t)registers[REG_RCX]);
    registers[REG_RIP] = (greg_t)programs_pc(engine, map, (uintptr_t)registers[REG_RIP]);
    return map->mode;
}

bool dbi_find_programs_frame(struct frame_registers *registers)
{
    const struct engine *engine = dbi_engine;

    if (!engine || !cache_contains(&engine->cache, registers->pc))
        return true;
    const struct state_map *map = cache_state_map_at(
        &engine->cache, (uint32_t)(registers->pc - (uintptr_t)engine_code(engine, 0)));
    if (map->spilled & REGISTER_BIT(RBP))
        registers->frame_pointer = engine->registers[RBP];
    registers->pc = programs_pc(engine, map, registers->pc);
    return !map->is_slowed && map->pc_source != PC_IN_REQUEST;
}

/* Returns whether the thread was running the program under the engine. A vfork child shares the
 * engine of its parent, but runs natively. */
static bool recover(struct engine *engine, greg_t *registers, enum mode *mode)
{
    uintptr_t in_stubs = (uintptr_t)registers[REG_RIP] - (uintptr_t)dbi_clone_stubs;

    if (cache_contains(&engine->cache, (uintptr_t)registers[REG_RIP])) {
        *mode = signals_recover_from_cache(engine, registers);
        return true;
    }
    if (in_stubs >= (uintptr_t)CLONE_STUB_COUNT * CLONE_STUB_SIZE)
        return false;
    bool call_was_made = in_stubs % CLONE_STUB_SIZE != 0;
    registers[REG_RIP] = (greg_t)(dbi_clone_returns[in_stubs / CLONE_STUB_SIZE] -
                                  (call_was_made ? 0 : SYSCALL_LENGTH));
    for (*mode = MODE_COUNT - 1; *mode > 0; --*mode) {
        if (engine->after_clone == engine_code(engine, engine->cache.stubs[*mode].resume))
            break;
    }
    return !call_was_made || registers[REG_RAX] != 0;
}

static bool may_come_from_an_instruction(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGTRAP || number == SIGSYS;
}

/* Sends the signal again, and keeps it blocked until the runtime has finished. */
static void postpone(struct engine *engine, int number, siginfo_t *info, ucontext_t *context,
                     sighandler_t handler)
{
    long process = KERNEL_CALL(SYS_getpid), thread = KERNEL_CALL(SYS_gettid);
    struct kernel_sigaction action = { 0 };
    kernel_sigset mask;

    KERNEL_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &engine->all_signals, NULL, sizeof(mask));
    kernel_sigaction(number, NULL, &action);
    if ((action.flags & SA_RESETHAND) && action.handler == SIG_DFL) {
        action.handler = dbi_wrap_handler(handler);
        kernel_sigaction(number, &action, NULL);
    }
    /* The kernel fills in the details only for a handler that asked for them. */
    if (action.flags & SA_SIGINFO)
        KERNEL_CALL(SYS_rt_tgsigqueueinfo, process, thread, number, info);
    else
        KERNEL_CALL(SYS_tgkill, process, thread, number);
    memcpy(&mask, &context->uc_sigmask, sizeof(mask));
    mask |= signal_bit(number);
    memcpy(&context->uc_sigmask, &mask, sizeof(mask));
    engine->postponed_signals |= signal_bit(number);
}

/* A program that single-steps itself would trap in every instruction that the engine adds. */
static bool stays_translated(struct engine *engine, const ucontext_t *context)
{
    if (engine->translating && (context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG)) {
        int saved_errno = errno;

        engine_go_native(engine, "a program that single-steps itself");
        errno = saved_errno;
    }
    return engine->translating;
}

const void *signal_arrived(int number, siginfo_t *info, ucontext_t *context, sighandler_t handler,
                           uint8_t previous_state)
{
    struct engine *engine = dbi_engine;
    greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t pc = (uintptr_t)registers[REG_RIP];
    bool in_thunk = pc >= (uintptr_t)dbi_handler_thunks && pc < (uintptr_t)dbi_signal_guarded;
    enum mode mode;

    if (recover(engine, registers, &mode)) {
        if (may_come_from_an_instruction(number) && (uintptr_t)info->si_addr == pc)
            info->si_addr = (void *)registers[REG_RIP];
        context->uc_mcontext.__reserved1[0] = mode_counts(mode) ? 0 : WAS_UNCOUNTED;
        if (stays_translated(engine, context))
            return engine_resume_at(engine, (uintptr_t)handler, true);
        previous_state = STATE_INSIDE;
    } else if ((previous_state == STATE_RUNTIME || in_thunk) &&
               !may_come_from_an_instruction(number)) {
        postpone(engine, number, info, context, handler);
        engine->state = previous_state;
        return NULL;
    }
    engine->state = previous_state;
    if (previous_state != STATE_RUNTIME)
        engine_release_signals(engine);
    return (const void *)handler;
}

void signals_return(struct engine *engine)
{
    ucontext_t *context = (ucontext_t *)engine->registers[RSP];
    greg_t *pc = &context->uc_mcontext.gregs[REG_RIP];
    bool counts = context->uc_mcontext.__reserved1[0] != WAS_UNCOUNTED;

    if (!stays_translated(engine, context))
        return;
    *pc = (greg_t)engine_resume_at(engine, (uintptr_t)*pc, counts);
    dbi_return_from_signal(engine->registers[RSP]);
}
