#include "preload/engine/x86_64/x86.h"

#include <string.h>
#include <sys/param.h>

#include "preload/engine/x86_64/modrm.h"

enum opcode {
    STORE_XMM = 0x11, /* after ESCAPE */
    COMPARE = 0x39,
    SIGN_EXTEND_DWORD = 0x63,
    OPERAND_SIZE_PREFIX = 0x66,
    PUSH_IMMEDIATE = 0x68,
    SHORT_JUMP_IF_NEGATIVE = 0x78,
    STORE_VECTOR = 0x7f, /* after a VEX or EVEX prefix */
    JUMP_IF = 0x80,      /* after ESCAPE, plus the condition */
    MOVE_TO_MEMORY = 0x89,
    MOVE_TO_REGISTER = 0x8b,
    LOAD_ADDRESS = 0x8d,
    ZERO_EXTEND_BYTE = 0xb6, /* after ESCAPE */
    ZERO_EXTEND_WORD = 0xb7, /* after ESCAPE */
    MOVE_IMMEDIATE = 0xb8,   /* plus the register */
    STORE_BYTE = 0xc6,
    STORE_DWORD = 0xc7,
    JUMP_IF_RCX_ZERO = 0xe3,
    JUMP = 0xe9,
    GROUP_3 = 0xf7,
    GROUP_5 = 0xff,
    ESCAPE = 0x0f,
    SYSCALL = 0x05, /* after ESCAPE */
};

/* What the register field selects in a group. */
enum { GROUP_3_NOT = 2 };
enum { GROUP_5_INCREMENT = 0, GROUP_5_DECREMENT = 1 };
enum { GROUP_5_CALL = 2, GROUP_5_JUMP = 4, GROUP_5_PUSH = 6 };

enum operand_size { DEFAULT_SIZE = 0, QWORD = 1 };

void x86_bytes(struct assembler *code, const void *bytes, size_t size)
{
    memcpy(code->writable + code->offset, bytes, size);
    code->offset += (uint32_t)size;
}

static void byte(struct assembler *code, unsigned value)
{
    code->writable[code->offset++] = (uint8_t)value;
}

static void dword(struct assembler *code, uint32_t value)
{
    x86_bytes(code, &value, sizeof(value));
}

static void rex(struct assembler *code, enum operand_size size, unsigned reg, unsigned index,
                unsigned base)
{
    unsigned bits = size << 3 | reg >> 3 << 2 | index >> 3 << 1 | base >> 3;

    if (bits)
        byte(code, 0x40 | bits);
}

/* A ModRM byte, or a SIB byte, which has the same shape. */
static void fields(struct assembler *code, unsigned top, unsigned middle, unsigned bottom)
{
    byte(code, top << 6 | (middle & 7) << 3 | (bottom & 7));
}

static void opcode_bytes(struct assembler *code, enum opcode opcode)
{
    if (opcode == ZERO_EXTEND_BYTE || opcode == ZERO_EXTEND_WORD)
        byte(code, ESCAPE);
    byte(code, opcode);
}

static void relative_operand(struct assembler *code, unsigned reg, const volatile void *address,
                             size_t immediate_size)
{
    fields(code, MODE_MEMORY, reg, RIP_RELATIVE);
    dword(code, (uint32_t)((uintptr_t)address - (uintptr_t)x86_here(code) - 4 - immediate_size));
}

static void with_address(struct assembler *code, enum operand_size size, enum opcode opcode,
                         unsigned reg, const volatile void *address, size_t immediate_size)
{
    rex(code, size, reg, 0, 0);
    opcode_bytes(code, opcode);
    relative_operand(code, reg, address, immediate_size);
}

static void with_element(struct assembler *code, enum operand_size size, enum opcode opcode,
                         enum reg reg, enum reg base, enum reg index, unsigned scale_shift,
                         int32_t displacement)
{
    rex(code, size, reg, index, base);
    byte(code, opcode);
    unsigned mode = displacement == (int8_t)displacement ? MODE_SHORT_DISPLACED : MODE_DISPLACED;
    if (displacement == 0 && base % R8 != HAS_NO_BASE)
        mode = MODE_MEMORY;
    if (index == NO_REGISTER && base % R8 != HAS_SIB) {
        fields(code, mode, reg, base);
    } else {
        fields(code, mode, reg, HAS_SIB);
        fields(code, scale_shift, index, base);
    }
    if (mode == MODE_SHORT_DISPLACED)
        byte(code, (uint8_t)displacement);
    else if (mode == MODE_DISPLACED)
        dword(code, (uint32_t)displacement);
}

static void with_register(struct assembler *code, enum operand_size size, enum opcode opcode,
                          unsigned reg, enum reg other)
{
    rex(code, size, reg, 0, other);
    opcode_bytes(code, opcode);
    fields(code, MODE_REGISTER, reg, other);
}

void x86_align(struct assembler *code, uint32_t alignment)
{
    static const uint8_t nops[8][8] = {
        { 0x90 },
        { 0x66, 0x90 },
        { 0x0f, 0x1f, 0x00 },
        { 0x0f, 0x1f, 0x40, 0x00 },
        { 0x0f, 0x1f, 0x44, 0x00, 0x00 },
        { 0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00 },
        { 0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00 },
        { 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00 },
    };

    while (code->offset % alignment) {
        size_t size = MIN(alignment - code->offset % alignment, sizeof(nops[0]));

        x86_bytes(code, nops[size - 1], size);
    }
}

void x86_load(struct assembler *code, enum reg to, const volatile void *address)
{
    with_address(code, QWORD, MOVE_TO_REGISTER, to, address, 0);
}

void x86_store(struct assembler *code, volatile void *address, enum reg from)
{
    with_address(code, QWORD, MOVE_TO_MEMORY, from, address, 0);
}

void x86_store_byte(struct assembler *code, volatile void *address, uint8_t value)
{
    with_address(code, DEFAULT_SIZE, STORE_BYTE, 0, address, sizeof(value));
    byte(code, value);
}

void x86_store_dword(struct assembler *code, volatile void *address, uint32_t value)
{
    with_address(code, DEFAULT_SIZE, STORE_DWORD, 0, address, sizeof(value));
    dword(code, value);
}

void x86_load_address(struct assembler *code, enum reg to, const volatile void *address)
{
    with_address(code, QWORD, LOAD_ADDRESS, to, address, 0);
}

void x86_set(struct assembler *code, enum reg to, uint64_t value)
{
    enum operand_size size = value > UINT32_MAX ? QWORD : DEFAULT_SIZE;

    rex(code, size, 0, 0, to);
    byte(code, MOVE_IMMEDIATE + (to & 7));
    x86_bytes(code, &value, size == QWORD ? 8 : 4);
}

void x86_load_rax_from_afar(struct assembler *code, uintptr_t address, size_t size)
{
    enum { LOAD_AL = 0xa0, LOAD_EAX = 0xa1, SIZE_OF_WORD = 0x66 };

    if (size < sizeof(uint32_t))
        x86_set(code, RAX, 0);
    if (size == sizeof(uint16_t))
        byte(code, SIZE_OF_WORD);
    rex(code, size == sizeof(uint64_t) ? QWORD : DEFAULT_SIZE, 0, 0, 0);
    byte(code, size == 1 ? LOAD_AL : LOAD_EAX);
    x86_bytes(code, &address, sizeof(address));
}

void x86_not(struct assembler *code, enum reg reg)
{
    with_register(code, QWORD, GROUP_3, GROUP_3_NOT, reg);
}

void x86_increment_changing_flags(struct assembler *code, void *address)
{
    with_address(code, QWORD, GROUP_5, GROUP_5_INCREMENT, address, 0);
}

void x86_decrement_changing_flags(struct assembler *code, void *address)
{
    with_address(code, QWORD, GROUP_5, GROUP_5_DECREMENT, address, 0);
}

void x86_compare_changing_flags(struct assembler *code, enum reg reg, enum reg base,
                                int32_t displacement)
{
    with_element(code, QWORD, COMPARE, reg, base, NO_REGISTER, 0, displacement);
}

void x86_compare_at_changing_flags(struct assembler *code, enum reg reg, const void *address)
{
    with_address(code, QWORD, COMPARE, reg, address, 0);
}

void x86_add_constant(struct assembler *code, enum reg to, enum reg base, int32_t displacement)
{
    x86_add(code, to, base, NO_REGISTER, displacement);
}

void x86_add(struct assembler *code, enum reg to, enum reg base, enum reg index,
             int32_t displacement)
{
    with_element(code, QWORD, LOAD_ADDRESS, to, base, index, 0, displacement);
}

static void with_any_address(struct assembler *code, enum operand_size size, enum opcode opcode,
                             enum reg reg, const struct x86_address *address)
{
    if (address->has_base) {
        with_element(code, size, opcode, reg, address->base, address->index, address->scale_shift,
                     address->displacement);
        return;
    }
    rex(code, size, reg, address->index, 0);
    byte(code, opcode);
    fields(code, MODE_MEMORY, reg, HAS_SIB);
    fields(code, address->scale_shift, address->index, HAS_NO_BASE);
    dword(code, (uint32_t)address->displacement);
}

void x86_compute(struct assembler *code, enum reg to, const struct x86_address *address)
{
    with_any_address(code, QWORD, LOAD_ADDRESS, to, address);
}

void x86_load_from(struct assembler *code, enum reg to, const struct x86_address *address,
                   bool is_qword)
{
    with_any_address(code, is_qword ? QWORD : DEFAULT_SIZE, MOVE_TO_REGISTER, to, address);
}

void x86_store_constant_through(struct assembler *code, enum reg pointer, int32_t displacement,
                                int32_t value)
{
    with_element(code, QWORD, STORE_DWORD, RAX, pointer, NO_REGISTER, 0, displacement);
    dword(code, (uint32_t)value);
}

/* movups */
void x86_store_xmm(struct assembler *code, void *address, unsigned number)
{
    rex(code, DEFAULT_SIZE, number, 0, 0);
    byte(code, ESCAPE);
    byte(code, STORE_XMM);
    relative_operand(code, number, address, 0);
}

/* kmovw */
void x86_store_mask(struct assembler *code, void *address, unsigned number)
{
    static const uint8_t start[] = { 0xc5, 0xf8, 0x91 };

    x86_bytes(code, start, sizeof(start));
    relative_operand(code, number, address, 0);
}

void x86_load_byte(struct assembler *code, enum reg to, const volatile void *address)
{
    with_address(code, DEFAULT_SIZE, ZERO_EXTEND_BYTE, to, address, 0);
}

void x86_load_signed_dword(struct assembler *code, enum reg to, const volatile void *address)
{
    with_address(code, QWORD, SIGN_EXTEND_DWORD, to, address, 0);
}

void x86_store_through(struct assembler *code, enum reg pointer, int32_t displacement,
                       enum reg from)
{
    with_element(code, QWORD, MOVE_TO_MEMORY, from, pointer, NO_REGISTER, 0, displacement);
}

void x86_store_word_through(struct assembler *code, enum reg pointer, int32_t displacement,
                            uint16_t value)
{
    byte(code, OPERAND_SIZE_PREFIX);
    with_element(code, DEFAULT_SIZE, STORE_DWORD, RAX, pointer, NO_REGISTER, 0, displacement);
    x86_bytes(code, &value, sizeof(value));
}

/* vmovdqu and vmovdqu64. Their prefixes hold the high bits of the register's number inverted. */
void x86_store_vector(struct assembler *code, void *address, unsigned number, bool is_512_bits)
{
    unsigned not_bit_3 = number & 8 ? 0 : 0x80, not_bit_4 = number & 16 ? 0 : 0x10;
    const uint8_t vex[] = { 0xc4, (uint8_t)(not_bit_3 | 0x61), 0x7e };
    const uint8_t evex[] = { 0x62, (uint8_t)(not_bit_3 | not_bit_4 | 0x61), 0xfe, 0x48 };

    x86_bytes(code, is_512_bits ? evex : vex, is_512_bits ? sizeof(evex) : sizeof(vex));
    byte(code, STORE_VECTOR);
    relative_operand(code, number, address, 0);
}

void x86_take_low_byte(struct assembler *code, enum reg to, enum reg from)
{
    with_register(code, DEFAULT_SIZE, ZERO_EXTEND_BYTE, to, from);
}

void x86_take_low_word(struct assembler *code, enum reg to, enum reg from)
{
    with_register(code, DEFAULT_SIZE, ZERO_EXTEND_WORD, to, from);
}

void x86_load_dword_element(struct assembler *code, enum reg to, enum reg base, enum reg index,
                            int32_t displacement)
{
    with_element(code, DEFAULT_SIZE, MOVE_TO_REGISTER, to, base, index, 2, displacement);
}

void x86_load_through(struct assembler *code, enum reg to, enum reg pointer)
{
    with_element(code, QWORD, MOVE_TO_REGISTER, to, pointer, NO_REGISTER, 0, 0);
}

void x86_push_constant(struct assembler *code, int32_t value)
{
    byte(code, PUSH_IMMEDIATE);
    dword(code, (uint32_t)value);
}

void x86_push_from(struct assembler *code, const void *address)
{
    with_address(code, DEFAULT_SIZE, GROUP_5, GROUP_5_PUSH, address, 0);
}

void x86_syscall(struct assembler *code)
{
    byte(code, ESCAPE);
    byte(code, SYSCALL);
}

void x86_call_through(struct assembler *code, const volatile void *address)
{
    with_address(code, DEFAULT_SIZE, GROUP_5, GROUP_5_CALL, address, 0);
}

void x86_jump_through(struct assembler *code, const volatile void *address)
{
    with_address(code, DEFAULT_SIZE, GROUP_5, GROUP_5_JUMP, address, 0);
}

void x86_jump_to_register(struct assembler *code, enum reg reg)
{
    with_register(code, DEFAULT_SIZE, GROUP_5, GROUP_5_JUMP, reg);
}

static uint32_t unlinked_jump(struct assembler *code)
{
    dword(code, 0);
    return code->offset - 4;
}

uint32_t x86_jump(struct assembler *code)
{
    byte(code, JUMP);
    return unlinked_jump(code);
}

uint32_t x86_jump_if(struct assembler *code, uint8_t condition)
{
    byte(code, ESCAPE);
    byte(code, JUMP_IF + condition);
    return unlinked_jump(code);
}

void assembler_link(struct assembler *code, uint32_t jump, uint32_t target_offset)
{
    uint32_t displacement = target_offset - (jump + 4);

    memcpy(code->writable + jump, &displacement, sizeof(displacement));
}

uint32_t x86_skip_if_rcx_is_zero(struct assembler *code)
{
    byte(code, JUMP_IF_RCX_ZERO);
    byte(code, 0);
    return code->offset;
}

void x86_land(struct assembler *code, uint32_t after_jump)
{
    code->writable[after_jump - 1] = (uint8_t)(code->offset - after_jump);
}

void x86_jump_back_if_negative(struct assembler *code, uint32_t target_offset)
{
    byte(code, SHORT_JUMP_IF_NEGATIVE);
    byte(code, target_offset - (code->offset + 1));
}

void x86_jump_back_if_rcx_is_zero(struct assembler *code, uint32_t target_offset)
{
    byte(code, JUMP_IF_RCX_ZERO);
    byte(code, target_offset - (code->offset + 1));
}
