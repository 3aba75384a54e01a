/* Writes the few x86-64 instructions that the engine adds to a program. None of them changes the
 * flags, except where its name says so. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/engine/assembler.h"

enum reg { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, REGISTER_COUNT = 16 };

enum { TRAP_FLAG = 0x100, CONDITION_NOT_EQUAL = 5 };

/* Stands for none, as the encoding has it for an index. */
#define NO_REGISTER RSP

/* An `address` must be within 2 GB of the code; a jump is known by the offset of its 32-bit
 * displacement. */
static inline const uint8_t *x86_here(const struct assembler *code)
{
    return code->executable + code->offset;
}

static inline bool x86_is_within_reach(uintptr_t address, uintptr_t from)
{
    intptr_t distance = (intptr_t)(address - from);

    return distance == (int32_t)distance;
}

void x86_bytes(struct assembler *code, const void *bytes, size_t size);
void x86_align(struct assembler *code, uint32_t alignment);

void x86_load(struct assembler *code, enum reg to, const volatile void *address);
void x86_store(struct assembler *code, volatile void *address, enum reg from);
void x86_store_byte(struct assembler *code, volatile void *address, uint8_t value);
void x86_store_dword(struct assembler *code, volatile void *address, uint32_t value);
void x86_load_address(struct assembler *code, enum reg to, const volatile void *address);
void x86_set(struct assembler *code, enum reg to, uint64_t value);
void x86_not(struct assembler *code, enum reg reg);
void x86_increment_changing_flags(struct assembler *code, void *address);
void x86_decrement_changing_flags(struct assembler *code, void *address);
/* Of a register with the eight bytes at base + displacement. */
void x86_compare_changing_flags(struct assembler *code, enum reg reg, enum reg base,
                                int32_t displacement);
void x86_compare_at_changing_flags(struct assembler *code, enum reg reg, const void *address);

/* to = base + displacement, and to = base + index + displacement */
void x86_add_constant(struct assembler *code, enum reg to, enum reg base, int32_t displacement);
void x86_add(struct assembler *code, enum reg to, enum reg base, enum reg index,
             int32_t displacement);

struct x86_address {
    bool has_base;
    enum reg base, index;
    unsigned scale_shift;
    int32_t displacement;
};

void x86_compute(struct assembler *code, enum reg to, const struct x86_address *address);

void x86_load_signed_dword(struct assembler *code, enum reg to, const volatile void *address);
void x86_store_through(struct assembler *code, enum reg pointer, int32_t displacement,
                       enum reg from);
void x86_store_word_through(struct assembler *code, enum reg pointer, int32_t displacement,
                            uint16_t value);
/* Eight bytes: the value, sign-extended. */
void x86_store_constant_through(struct assembler *code, enum reg pointer, int32_t displacement,
                                int32_t value);
/* Loads four bytes, or eight. */
void x86_load_from(struct assembler *code, enum reg to, const struct x86_address *address,
                   bool is_qword);
/* In the encoding of SSE. */
void x86_store_xmm(struct assembler *code, void *address, unsigned number);
/* The low 16 bits of an AVX-512 mask register. */
void x86_store_mask(struct assembler *code, void *address, unsigned number);
/* All of a YMM or ZMM register. */
void x86_store_vector(struct assembler *code, void *address, unsigned number, bool is_512_bits);

/* These zero-extend. The first takes RAX to RBX as `from`. */
void x86_take_low_byte(struct assembler *code, enum reg to, enum reg from);
void x86_take_low_word(struct assembler *code, enum reg to, enum reg from);
void x86_load_byte(struct assembler *code, enum reg to, const volatile void *address);
void x86_load_dword_element(struct assembler *code, enum reg to, enum reg base, enum reg index,
                            int32_t displacement);

/* Zero-extends 1, 2, 4 or 8 bytes from any address. */
void x86_load_rax_from_afar(struct assembler *code, uintptr_t address, size_t size);

void x86_load_through(struct assembler *code, enum reg to, enum reg pointer);
void x86_push_constant(struct assembler *code, int32_t value);
void x86_push_from(struct assembler *code, const void *address);
void x86_syscall(struct assembler *code);

void x86_call_through(struct assembler *code, const volatile void *address);
void x86_jump_through(struct assembler *code, const volatile void *address);
void x86_jump_to_register(struct assembler *code, enum reg reg);

/* These return the jump. Until it is linked, the jump goes to the next instruction. */
uint32_t x86_jump(struct assembler *code);
uint32_t x86_jump_if(struct assembler *code, uint8_t condition);

/* A short forward jump: x86_land takes what it returns, and makes it arrive here. */
uint32_t x86_skip_if_rcx_is_zero(struct assembler *code);
void x86_land(struct assembler *code, uint32_t after_jump);

/* The target lies at most 126 bytes before it. */
void x86_jump_back_if_negative(struct assembler *code, uint32_t target_offset);
void x86_jump_back_if_rcx_is_zero(struct assembler *code, uint32_t target_offset);
