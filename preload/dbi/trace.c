#include "preload/dbi/trace.h"

#include "preload/host/imports.h"

/* Each one makes it less likely that the code behind it ever runs. */
enum { SIDE_EXITS_MAX = 3 };

void trace_read(struct trace *trace, uintptr_t pc, const struct module *module)
{
    const uintptr_t head = pc;
    unsigned side_exits = 0;

    trace->length = 0;
    while (trace->length < TRACE_LENGTH_MAX) {
        struct instruction *instruction = &trace->instructions[trace->length];

        decode(pc, module->end, instruction);
        enum flow flow = instruction->flow;
        if (flow == FLOW_UNSUPPORTED || (flow == FLOW_SYSCALL && pc != head))
            return;
        trace->length++;
        pc = instruction->next_pc;
        if (flow == FLOW_NEXT || flow == FLOW_REPEAT)
            continue;
        if (flow != FLOW_JUMP_IF || instruction->target < pc || ++side_exits == SIDE_EXITS_MAX)
            return;
    }
}

uintptr_t trace_hook_behind(const struct instruction *branch, const struct module *module)
{
    struct instruction stub;

    if (branch->flow == FLOW_CALL_INDIRECT || branch->flow == FLOW_JUMP_INDIRECT)
        return imports_hook_in_slot(instruction_relative_address(branch));
    if ((branch->flow != FLOW_CALL && branch->flow != FLOW_JUMP) || branch->target < module->start)
        return 0;
    decode(branch->target, module->end, &stub);
    if (stub.flow == FLOW_NEXT && stub.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
        decode(stub.next_pc, module->end, &stub);
    return stub.flow == FLOW_JUMP_INDIRECT
               ? imports_hook_in_slot(instruction_relative_address(&stub))
               : 0;
}
