/* Decodes the program's instructions with Zydis, and sorts them by how they pass control on.
 * Nothing here allocates or locks. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdint.h>

enum flow {
    FLOW_NEXT,     /* runs from the cache as it is */
    FLOW_REPEAT,   /* a string instruction that runs RCX times */
    FLOW_FAULT,    /* never passes control on: what follows may not be code */
    FLOW_JUMP_IF,  /* on the flags */
    FLOW_JUMP_RCX, /* loop and jrcxz, which have no long form */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_JUMP_INDIRECT,
    FLOW_CALL_INDIRECT,
    FLOW_RETURN,
    FLOW_SYSCALL,
    FLOW_UNSUPPORTED, /* unknown, or it changes something that the engine relies on */
};

struct decoded_instruction {
    uintptr_t pc, next_pc;
    enum flow flow;
    uint16_t registers; /* a bit for each general one that it reads or writes, by its number */
    uint16_t registers_besides_address; /* the same, without those that only its address names */
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Once per process. Returns 0, or -errno if the library cannot be used. */
int decoder_load(void);

/* Reads no byte at or past `limit`. Only pc and flow are set for an unsupported instruction. */
void decode(uintptr_t pc, uintptr_t limit, struct decoded_instruction *instruction);

/* Writes an instruction in AT&T's syntax, or only its name. */
void decode_to_text(const uint8_t *bytes, size_t length, bool only_name, char *text, size_t size);

/* The bit of the general register that `part` is a part of; 0 for any other register. */
uint16_t register_bit_of(ZydisRegister part);

/* Whether its ModRM byte names memory by general registers, and could name it by any others. */
bool decoded_takes_any_address(const struct decoded_instruction *instruction);

bool decoded_may_store(const struct decoded_instruction *instruction);

/* The address of its RIP-relative operand, or 0 if it has none. */
uintptr_t decoded_relative_address(const struct decoded_instruction *instruction);
