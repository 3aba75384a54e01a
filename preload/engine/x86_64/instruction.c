#include "preload/engine/x86_64/instruction.h"

#include <string.h>

#include "preload/base/proc.h"

enum { FLAG_LOOKAHEAD = 96 };

static int32_t signed_dword_at(uintptr_t address)
{
    int32_t value;

    memcpy(&value, (const void *)address, sizeof(value));
    return value;
}

int32_t instruction_immediate(const struct instruction *instruction)
{
    uintptr_t address = instruction->next_pc - instruction->form.immediate_size;
    int16_t word;

    switch (instruction->form.immediate_size) {
    case sizeof(int8_t):
        return *(const int8_t *)address;
    case sizeof(int16_t):
        memcpy(&word, (const void *)address, sizeof(word));
        return word;
    case sizeof(int32_t):
        return signed_dword_at(address);
    default:
        return 0;
    }
}

bool is_debuggers_breakpoint(uintptr_t pc, uintptr_t limit)
{
    enum { INT3 = 0xcc };

    return pc < limit && *(const uint8_t *)pc == INT3 && proc_is_traced();
}

void instruction_read_as_it_is(uintptr_t pc, uintptr_t limit, struct instruction *instruction)
{
    const struct form *form = &instruction->form;

    forms_read(pc, limit, &instruction->form);
    instruction->pc = pc;
    instruction->next_pc = pc + form->length;
    instruction->target = instruction->next_pc;
    instruction->flow = form->flow;
    instruction->is_followed = false;
    instruction->is_guarded_early = false;
    instruction->guarded_return.distance = 0;
    if (form->flow >= FLOW_JUMP_IF && form->flow <= FLOW_CALL)
        instruction->target += (uintptr_t)(intptr_t)instruction_immediate(instruction);
}

void instruction_read(uintptr_t pc, uintptr_t limit, struct instruction *instruction)
{
    instruction_read_as_it_is(pc, limit, instruction);
    if (instruction->flow == FLOW_FAULT && is_debuggers_breakpoint(pc, limit))
        instruction->flow = FLOW_UNSUPPORTED;
}

uintptr_t instruction_relative_address(const struct instruction *instruction)
{
    if (!instruction->form.is_relative)
        return 0;
    return instruction->next_pc + (uintptr_t)(intptr_t)signed_dword_at(
                                      instruction->pc + instruction->form.modrm_offset + 1);
}

bool flags_are_dead_at(ZydisAccessedFlagsMask flags, uintptr_t pc, uintptr_t start, uintptr_t limit)
{
    ZydisAccessedFlagsMask live = flags;
    struct instruction instruction;

    for (int seen = 0; seen < FLAG_LOOKAHEAD && pc >= start; seen++) {
        instruction_read_as_it_is(pc, limit, &instruction);
        if (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_CALL) {
            pc = instruction.target;
            continue;
        }
        if ((instruction.flow != FLOW_NEXT && instruction.flow != FLOW_REPEAT) ||
            (instruction.form.flags_tested & live))
            return false;
        live &= ~(ZydisAccessedFlagsMask)instruction.form.flags_overwritten;
        if (!live)
            return true;
        pc = instruction.next_pc;
    }
    return false;
}
