#include "preload/engine/x86_64/early_guard.h"

#include "preload/engine/x86_64/x86.h"

enum { DISTANCE_MAX = 16 };

/* Returns whether the instruction leaves the return address alone, and adds to `stack_offset` how
 * far it moves the stack pointer. */
static bool step_back_over(const struct instruction *instruction, int32_t *stack_offset)
{
    const struct form *form = &instruction->form;

    /* Off the trace, there may be no such frame. */
    if (instruction->flow == FLOW_JUMP_IF)
        return *stack_offset == 0;
    if (instruction->flow != FLOW_NEXT || !form->is_plain_computation)
        return false;
    if (form->role == ROLE_POP)
        *stack_offset += sizeof(uint64_t);
    else if (form->role == ROLE_ADD_TO_STACK_POINTER)
        return !__builtin_add_overflow(*stack_offset, instruction_immediate(instruction),
                                       stack_offset);
    return form->role == ROLE_POP || !(form->registers & 1U << RSP);
}

static bool overwrites_flags(const struct form *form)
{
    return !form->flags_tested && (form->flags_overwritten & STATUS_FLAGS) == STATUS_FLAGS;
}

/* A check that fails leaves the trace for the fragment at its place, so none is at the start. */
static void place_guard(struct trace *trace, size_t index_of_return)
{
    int32_t stack_offset = 0;

    for (size_t distance = 1; distance < index_of_return && distance <= DISTANCE_MAX; distance++) {
        struct instruction *earlier = &trace->instructions[index_of_return - distance];

        if (!step_back_over(earlier, &stack_offset))
            return;
        if (overwrites_flags(&earlier->form)) {
            earlier->guarded_return = (struct guarded_return){ (uint8_t)distance, stack_offset };
            trace->instructions[index_of_return].is_guarded_early = true;
            return;
        }
    }
}

void early_guards_place(struct trace *trace)
{
    for (size_t i = 0; i < trace->length; i++) {
        if (trace->instructions[i].flow == FLOW_RETURN && trace->instructions[i].is_followed)
            place_guard(trace, i);
    }
}
