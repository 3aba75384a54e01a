#include "preload/engine/x86_64/trace.h"

#include "preload/code/imports.h"
#include "preload/engine/x86_64/code_reader.h"

/* Each one makes it less likely that the code behind it ever runs. */
enum { SIDE_EXITS_MAX = 3 };

void trace_read(struct trace *trace, uintptr_t pc, const struct module *module)
{
    const uintptr_t head = pc;
    unsigned side_exits = 0;

    trace->length = 0;
    while (trace->length < TRACE_LENGTH_MAX) {
        struct instruction *instruction = &trace->instructions[trace->length];

        instruction_read(pc, module->end, instruction);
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
    if (!imports_use_region_hooks())
        return 0;
    return imports_hook_in_slot(slot_behind(branch, module));
}
