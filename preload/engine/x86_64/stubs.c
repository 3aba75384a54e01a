#include "preload/engine/x86_64/stubs.h"

#include <signal.h>

/* What a system call with four arguments needs and changes. */
enum {
    DISPATCHER_REGISTERS = BRANCH_REGISTERS | REGISTER_BIT(RDX) | REGISTER_BIT(RSI) |
                           REGISTER_BIT(RDI) | REGISTER_BIT(R10) | REGISTER_BIT(R11),
};

void write_spill(struct engine *engine, unsigned registers)
{
    for (enum reg reg = RAX; reg < REGISTER_COUNT; reg++) {
        if (registers & REGISTER_BIT(reg))
            x86_store(&engine->cache.code, &engine->registers[reg], reg);
    }
}

void write_restore(struct engine *engine, unsigned registers)
{
    for (enum reg reg = RAX; reg < REGISTER_COUNT; reg++) {
        if (registers & REGISTER_BIT(reg))
            x86_load(&engine->cache.code, reg, &engine->registers[reg]);
    }
}

static struct mark at_target(enum mode mode, unsigned spilled)
{
    return (struct mark){ .pc_source = PC_IN_TARGET, .mode = mode, .spilled = (uint16_t)spilled };
}

static void mark_branch_under_way(struct engine *engine, enum mode mode, site_id code_site)
{
    struct mark mark = at_target(mode, BRANCH_REGISTERS);

    mark.code_site = code_site;
    cache_mark(&engine->cache, mark);
}

void write_request(struct engine *engine, struct mark mark, enum request request)
{
    struct assembler *code = &engine->cache.code;

    mark.is_request = true;
    mark.request = request;
    cache_mark(&engine->cache, mark);
    x86_store_dword(code, &engine->request_mark, engine->cache.mark_count - 1);
    assembler_link(code, x86_jump(code), engine->cache.stubs[mark.mode].dispatcher);
}

void write_branch_lookup(struct engine *engine, enum mode mode, site_id code_site)
{
    struct assembler *code = &engine->cache.code;
    const uint8_t *miss = engine_code(engine, engine->cache.stubs[mode].miss);

    mark_branch_under_way(engine, mode, code_site);
    x86_take_low_word(code, RCX, RAX);
    x86_load_address(code, RAX, miss);
    x86_load_dword_element(code, RCX, RAX, RCX,
                           (int32_t)((const uint8_t *)engine->cache.branch_tables[mode] - miss));
    x86_add(code, RAX, RAX, RCX, 0);
    x86_jump_to_register(code, RAX);
}

uint32_t write_target_check(struct engine *engine, uintptr_t pc, enum mode mode, site_id code_site)
{
    struct assembler *code = &engine->cache.code;
    uint32_t *chain = &engine->cache.branch_tables[mode][pc % BRANCH_TABLE_SIZE];
    uint32_t miss = engine->cache.stubs[mode].miss, start = code->offset;

    mark_branch_under_way(engine, mode, code_site);
    x86_load(code, RCX, &engine->target);
    x86_set(code, RAX, -pc);
    x86_add(code, RCX, RCX, RAX, 0);
    uint32_t matched = x86_skip_if_rcx_is_zero(code);
    assembler_link(code, x86_jump(code), miss + __atomic_load_n(chain, __ATOMIC_RELAXED));
    x86_land(code, matched);
    write_restore(engine, BRANCH_REGISTERS);
    __atomic_store_n(chain, start - miss, __ATOMIC_SEQ_CST);
    return x86_jump(code);
}

static void write_set_signal_mask(struct assembler *code, const kernel_sigset *mask,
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
static void write_dispatcher_stub(struct engine *engine, enum mode mode)
{
    struct assembler *code = &engine->cache.code;

    engine->cache.stubs[mode].dispatcher = code->offset;
    cache_mark(&engine->cache, (struct mark){ .pc_source = PC_IN_REQUEST });
    write_spill(engine, DISPATCHER_REGISTERS);
    cache_mark(&engine->cache,
               (struct mark){ .pc_source = PC_IN_REQUEST, .spilled = DISPATCHER_REGISTERS });
    write_set_signal_mask(code, &engine->all_signals, &engine->signal_mask);

    write_spill(engine, REGISTER_BIT(RSP) | REGISTER_BIT(R8) | REGISTER_BIT(R9));
    x86_load(code, RSP, &engine->dispatcher_stack);
    x86_load_address(code, RDI, engine);
    x86_call_through(code, &engine->dispatcher);
    write_restore(engine, REGISTER_BIT(RSP));

    cache_mark(&engine->cache, at_target(mode, DISPATCHER_REGISTERS));
    write_set_signal_mask(code, &engine->signal_mask, NULL);
    write_restore(engine, DISPATCHER_REGISTERS);
    x86_jump_through(code, &engine->continuation);
}

static void write_miss_stub(struct engine *engine, enum mode mode)
{
    engine->cache.stubs[mode].miss = engine->cache.code.offset;
    cache_mark(&engine->cache, at_target(mode, BRANCH_REGISTERS));
    write_restore(engine, BRANCH_REGISTERS);
    write_request(engine, at_target(mode, 0), REQUEST_LOOKUP);
}

/* Signals that were put off while the runtime ran are let through by the dispatcher. */
static void write_resume_stub(struct engine *engine, enum mode mode)
{
    struct assembler *code = &engine->cache.code;

    engine->cache.stubs[mode].resume = code->offset;
    cache_mark(&engine->cache, at_target(mode, 0));
    x86_store_byte(code, &engine->state, STATE_INSIDE);
    write_spill(engine, BRANCH_REGISTERS);
    cache_mark(&engine->cache, at_target(mode, BRANCH_REGISTERS));
    x86_load(code, RCX, &engine->postponed_signals);
    uint32_t none_postponed = x86_skip_if_rcx_is_zero(code);
    assembler_link(code, x86_jump(code), engine->cache.stubs[mode].miss);
    x86_land(code, none_postponed);
    x86_load(code, RAX, &engine->target);
    write_branch_lookup(engine, mode, NO_SITE);
}

void stubs_write(struct engine *engine)
{
    for (enum mode mode = MODE_COUNTED; mode < MODE_COUNT; mode++) {
        write_dispatcher_stub(engine, mode);
        write_miss_stub(engine, mode);
        write_resume_stub(engine, mode);
    }
    engine->cache.stubs_size = engine->cache.code.offset;
    engine->cache.stub_mark_count = engine->cache.mark_count;
}
