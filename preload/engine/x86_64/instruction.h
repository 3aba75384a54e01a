/* One of the program's instructions, at its address. Nothing here locks or calls malloc. */
#pragma once

#include "preload/engine/x86_64/forms.h"

struct instruction {
    uintptr_t pc, next_pc;
    uintptr_t target; /* of a direct branch, or of an indirect one that is followed */
    enum flow flow;
    bool is_followed; /* its trace goes on at the target */
    bool is_guarded_early;
    struct guarded_return {
        uint8_t distance;     /* to a return whose address is checked before this; 0 for none */
        int32_t stack_offset; /* of that address */
    } guarded_return;
    struct form form;
};

/* Reads no byte at or past `limit`. Only pc and flow are set for an unsupported instruction. */
void instruction_read(uintptr_t pc, uintptr_t limit, struct instruction *instruction);

/* The same for code that is only looked at, where a breakpoint is like any other trap. */
void instruction_read_as_it_is(uintptr_t pc, uintptr_t limit, struct instruction *instruction);

/* For what its form does not tell. This is many times slower. */
static inline void instruction_decode(const struct instruction *instruction,
                                      struct decoded_instruction *decoded)
{
    decode(instruction->pc, instruction->next_pc, decoded);
}

/* Sign-extended. 0 unless it has one immediate, of at most four bytes. */
int32_t instruction_immediate(const struct instruction *instruction);

/* The address of its RIP-relative operand, or 0 if it has none. */
uintptr_t instruction_relative_address(const struct instruction *instruction);

/* A debugger knows its breakpoints by their addresses, so one is read as unsupported. */
bool is_debuggers_breakpoint(uintptr_t pc, uintptr_t limit);

/* Whether the code at `pc` overwrites those flags before anything can read them. It looks a short
 * way ahead, within [start, limit). */
bool flags_are_dead_at(ZydisAccessedFlagsMask flags, uintptr_t pc, uintptr_t start,
                       uintptr_t limit);
