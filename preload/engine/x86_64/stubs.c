#include "preload/engine/x86_64/stubs.h"

#include <signal.h>

/* What a system call with four arguments needs and changes. */
enum {
    DISPATCHER_REGISTERS = BRANCH_REGISTERS | REGISTER_BIT(RDX) | REGISTER_BIT(RSI) |
                           REGISTER_BIT(RDI) | REGISTER_BIT(R10) | REGISTER_BIT(RAX),
};

void emit_spill(struct engine *engine, unsigned registers)
{
    for (enum reg reg = RAX; reg < REGISTER_COUNT; reg++) {
        if (registers & REGISTER_BIT(reg))
            x86_store(&engine->cache.code, &engine->registers[reg], reg);
    }
}

void emit_restore(struct engine *engine, unsigned registers)
{
    for (enum reg reg = RAX; reg < REGISTER_COUNT; reg++) {
        if (registers & REGISTER_BIT(reg))
            x86_load(&engine->cache.code, reg, &engine->registers[reg]);
    }
}

static struct state_map at_target(enum mode mode, unsigned spilled)
{
    return (
        struct state_map){ .pc_source = PC_IN_TARGET, .mode = mode, .spilled = (uint16_t)spilled };
}

static void record_branch_under_way(struct engine *engine, enum mode mode, site_id code_site)
{
    struct state_map map = at_target(mode, BRANCH_REGISTERS);

    map.code_site = code_site;
    map.is_slowed = mode == MODE_OBSERVED;
    cache_add_state_map(&engine->cache, map);
}

void emit_request(struct engine *engine, struct state_map map, enum dispatch_request request)
{
    struct assembler *code = &engine->cache.code;

    map.is_request = true;
    map.request = request;
    cache_add_state_map(&engine->cache, map);
    x86_store_dword(code, &engine->request_map, engine->cache.state_map_count - 1);
    assembler_link(code, x86_jump(code), engine->cache.stubs[map.mode].dispatcher);
}

void emit_branch_lookup(struct engine *engine, enum mode mode, site_id code_site)
{
    struct assembler *code = &engine->cache.code;
    const uint8_t *miss = engine_code(engine, engine->cache.stubs[mode].miss);

    record_branch_under_way(engine, mode, code_site);
    x86_take_low_word(code, RCX, R11);
    x86_load_address(code, R11, miss);
    x86_load_dword_element(code, RCX, R11, RCX,
                           (int32_t)((const uint8_t *)engine->cache.branch_tables[mode] - miss));
    x86_add(code, R11, R11, RCX, 0);
    x86_jump_to_register(code, R11);
}

void emit_target_check(struct engine *engine, uintptr_t pc, enum mode mode, site_id code_site)
{
    struct assembler *code = &engine->cache.code;
    uint32_t *chain = &engine->cache.branch_tables[mode][pc % BRANCH_TABLE_SIZE];
    uint32_t miss = engine->cache.stubs[mode].miss, start = code->offset;

    record_branch_under_way(engine, mode, code_site);
    x86_load(code, RCX, &engine->target);
    x86_set(code, R11, -pc);
    x86_add(code, RCX, RCX, R11, 0);
    uint32_t matched = x86_skip_if_rcx_is_zero(code);
    assembler_link(code, x86_jump(code), miss + __atomic_load_n(chain, __ATOMIC_RELAXED));
    x86_land(code, matched);
    emit_restore(engine, BRANCH_REGISTERS);
    __atomic_store_n(chain, start - miss, __ATOMIC_SEQ_CST);
}

static void emit_set_signal_mask(struct assembler *code, const kernel_sigset *mask,
                                 kernel_sigset *previous)
{
    x86_set(code, RAX, SYS_rt_sigprocmask);
    x86_set(code, RDI, SIG_SETMASK);
    x86_load_address(code, RSI, mask);
    if (previous)
        x86_load_address(code, RDX, previous);
    else
        x86_set(code, RDX, 0);
    x86_set(code, R10, sizeof(*mask));
    x86_syscall(code);
}

/* The program's stack may be tiny, or have live data below its pointer, so the dispatcher has its
 * own. Signals are blocked for as long as it is in use. */
static void emit_dispatcher_stub(struct engine *engine, enum mode mode)
{
    struct assembler *code = &engine->cache.code;

    engine->cache.stubs[mode].dispatcher = code->offset;
    cache_add_state_map(&engine->cache, (struct state_map){ .pc_source = PC_IN_REQUEST });
    emit_spill(engine, DISPATCHER_REGISTERS);
    cache_add_state_map(&engine->cache, (struct state_map){ .pc_source = PC_IN_REQUEST,
                                                            .spilled = DISPATCHER_REGISTERS });
    emit_set_signal_mask(code, &engine->all_signals, &engine->signal_mask);

    emit_spill(engine, REGISTER_BIT(RSP) | REGISTER_BIT(R8) | REGISTER_BIT(R9));
    x86_load(code, RSP, &engine->dispatcher_stack);
    x86_load_address(code, RDI, engine);
    x86_call_through(code, &engine->dispatcher);
    emit_restore(engine, REGISTER_BIT(RSP));

    cache_add_state_map(&engine->cache, at_target(mode, DISPATCHER_REGISTERS));
    emit_set_signal_mask(code, &engine->signal_mask, NULL);
    emit_restore(engine, DISPATCHER_REGISTERS);
    x86_jump_through(code, &engine->continuation);
}

static void emit_miss_stub(struct engine *engine, enum mode mode)
{
    engine->cache.stubs[mode].miss = engine->cache.code.offset;
    cache_add_state_map(&engine->cache, at_target(mode, BRANCH_REGISTERS));
    emit_restore(engine, BRANCH_REGISTERS);
    emit_request(engine, at_target(mode, 0), REQUEST_LOOKUP);
}

/* Signals that were put off while the runtime ran are let through by the dispatcher. */
static void emit_resume_stub(struct engine *engine, enum mode mode)
{
    struct assembler *code = &engine->cache.code;

    engine->cache.stubs[mode].resume = code->offset;
    cache_add_state_map(&engine->cache, at_target(mode, 0));
    x86_store_byte(code, &engine->state, STATE_INSIDE);
    emit_spill(engine, BRANCH_REGISTERS);
    cache_add_state_map(&engine->cache, at_target(mode, BRANCH_REGISTERS));
    x86_load(code, RCX, &engine->postponed_signals);
    uint32_t none_postponed = x86_skip_if_rcx_is_zero(code);
    assembler_link(code, x86_jump(code), engine->cache.stubs[mode].miss);
    x86_land(code, none_postponed);
    x86_load(code, R11, &engine->target);
    emit_branch_lookup(engine, mode, NO_SITE);
}

void stubs_emit(struct engine *engine)
{
    for (enum mode mode = MODE_COUNTED; mode < MODE_COUNT; mode++) {
        emit_dispatcher_stub(engine, mode);
        emit_miss_stub(engine, mode);
        emit_resume_stub(engine, mode);
    }
    engine->cache.stubs_size = engine->cache.code.offset;
    engine->cache.stub_state_map_count = engine->cache.state_map_count;
}
