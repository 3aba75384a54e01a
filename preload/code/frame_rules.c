#include "preload/code/frame_rules.h"

#include <string.h>

#include "preload/base/arch/arch.h"

/* DWARF's call frame instructions. The first three hold an operand in their low bits. */
enum {
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    OPERAND_BITS = 0x3f,
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    IN_REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEFINE_FRAME,
    DEFINE_FRAME_REGISTER,
    DEFINE_FRAME_OFFSET,
    DEFINE_FRAME_EXPRESSION,
    EXPRESSION,
    OFFSET_SIGNED,
    NEGATE_SIGNING = 0x2d,
    ARGUMENTS_SIZE,
};

/* Of DWARF's expressions. */
enum { DEREFERENCE = 0x06, FIRST_BASE_REGISTER = 0x70 };

enum { RELATIVE_SIGNED_4 = 0x1b, REMEMBERED_MAX = 4 };

/* Past its end it reads zeros. */
struct cursor {
    const uint8_t *next, *end;
};

static uint32_t take_fixed(struct cursor *cursor, size_t size)
{
    uint32_t number = 0;

    if (cursor->end - cursor->next >= (ptrdiff_t)size)
        memcpy(&number, cursor->next, size);
    cursor->next += size;
    return number;
}

static int64_t take_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t number = 0;
    unsigned shift = 0, byte;

    do {
        byte = take_fixed(cursor, 1);
        number |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while ((byte & 0x80) && shift < 56);
    if (is_signed && (byte & 0x40))
        number |= UINT64_MAX << shift;
    return (int64_t)number;
}

static uint32_t take_unsigned(struct cursor *cursor)
{
    return (uint32_t)take_leb128(cursor, false);
}

static struct cursor take_block(struct cursor *cursor)
{
    uint32_t size = take_unsigned(cursor);
    const uint8_t *start = cursor->next;

    cursor->next += size;
    return (struct cursor){ start, cursor->next <= cursor->end ? cursor->next : start };
}

/* The contents of an entry of .eh_frame, after its length. */
static struct cursor entry_at(const uint8_t *start)
{
    uint32_t size = take_fixed(&(struct cursor){ start, start + sizeof(size) }, sizeof(size));

    return (struct cursor){ start + sizeof(size),
                            start + sizeof(size) + (size == UINT32_MAX ? 0 : size) };
}

struct table_reader {
    uint32_t code_unit, return_register;
    int32_t data_unit;
    uintptr_t at;
    struct frame_rule rule, first_rule, remembered[REMEMBERED_MAX];
    size_t remembered_count;
    bool has_failed;
};

/* NULL for a register that it does not follow. */
static struct saved_register *register_in(const struct table_reader *reader,
                                          struct frame_rule *rule, uint32_t number)
{
    if (number == reader->return_register)
        return &rule->return_address;
    return number == ARCH_DWARF_FRAME_POINTER ? &rule->frame_pointer : NULL;
}

static void save(struct table_reader *reader, uint32_t number, enum saved_place place,
                 int64_t offset)
{
    struct saved_register *saved = register_in(reader, &reader->rule, number);

    if (saved)
        *saved = (struct saved_register){ place, (int32_t)offset };
}

static void restore(struct table_reader *reader, uint32_t number)
{
    const struct saved_register *first = register_in(reader, &reader->first_rule, number);

    if (first)
        save(reader, number, first->place, first->offset);
}

static void set_base(struct table_reader *reader, uint32_t number)
{
    reader->rule.base = FROM_UNKNOWN;
    if (number == ARCH_DWARF_STACK_POINTER)
        reader->rule.base = FROM_STACK_POINTER;
    else if (number == ARCH_DWARF_FRAME_POINTER)
        reader->rule.base = FROM_FRAME_POINTER;
}

/* Compilers write one only for a function that aligns its stack, and keeps the old one in a slot.
 */
static void take_frame_expression(struct table_reader *reader, struct cursor expression)
{
    bool is_from_frame_pointer =
        take_fixed(&expression, 1) == FIRST_BASE_REGISTER + ARCH_DWARF_FRAME_POINTER;

    reader->rule.offset = (int32_t)take_leb128(&expression, true);
    bool is_slot = take_fixed(&expression, 1) == DEREFERENCE && expression.next == expression.end;
    reader->rule.base =
        is_from_frame_pointer && is_slot ? FROM_SLOT_AT_FRAME_POINTER : FROM_UNKNOWN;
}

static void take_register_expression(struct table_reader *reader, struct cursor *program)
{
    uint32_t number = take_unsigned(program);
    struct cursor expression = take_block(program);
    bool is_from_frame_pointer =
        take_fixed(&expression, 1) == FIRST_BASE_REGISTER + ARCH_DWARF_FRAME_POINTER;
    int64_t offset = take_leb128(&expression, true);

    if (is_from_frame_pointer && expression.next == expression.end)
        save(reader, number, SAVED_AT_FRAME_POINTER, offset);
    else
        reader->has_failed |= register_in(reader, &reader->rule, number) != NULL;
}

static void take_state_instruction(struct table_reader *reader, unsigned instruction)
{
    if (instruction == REMEMBER_STATE && reader->remembered_count < REMEMBERED_MAX)
        reader->remembered[reader->remembered_count++] = reader->rule;
    else if (instruction == RESTORE_STATE && reader->remembered_count > 0)
        reader->rule = reader->remembered[--reader->remembered_count];
    else
        reader->has_failed = true;
}

static void take_register_instruction(struct table_reader *reader, unsigned instruction,
                                      struct cursor *program)
{
    uint32_t number = take_unsigned(program);

    if (instruction == OFFSET_EXTENDED || instruction == OFFSET_SIGNED) {
        save(reader, number, SAVED_IN_FRAME,
             take_leb128(program, instruction == OFFSET_SIGNED) * reader->data_unit);
    } else if (instruction == RESTORE_EXTENDED) {
        restore(reader, number);
    } else if (instruction == IN_REGISTER) {
        take_unsigned(program);
        reader->has_failed |= register_in(reader, &reader->rule, number) != NULL;
    } else {
        save(reader, number, instruction == UNDEFINED ? SAVED_LOST : SAVED_NOWHERE, 0);
    }
}

static void take_long_instruction(struct table_reader *reader, unsigned instruction,
                                  struct cursor *program)
{
    switch (instruction) {
    case NOP:
    case NEGATE_SIGNING:
        break;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        reader->at +=
            (uintptr_t)take_fixed(program, 1U << (instruction - ADVANCE_1)) * reader->code_unit;
        break;
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
    case RESTORE_EXTENDED:
    case UNDEFINED:
    case SAME_VALUE:
    case IN_REGISTER:
        take_register_instruction(reader, instruction, program);
        break;
    case DEFINE_FRAME:
        set_base(reader, take_unsigned(program));
        reader->rule.offset = (int32_t)take_unsigned(program);
        break;
    case DEFINE_FRAME_REGISTER:
        set_base(reader, take_unsigned(program));
        break;
    case DEFINE_FRAME_OFFSET:
        reader->rule.offset = (int32_t)take_unsigned(program);
        break;
    case DEFINE_FRAME_EXPRESSION:
        take_frame_expression(reader, take_block(program));
        break;
    case EXPRESSION:
        take_register_expression(reader, program);
        break;
    case ARGUMENTS_SIZE:
        take_unsigned(program);
        break;
    default:
        take_state_instruction(reader, instruction);
    }
}

static void run_until(struct table_reader *reader, struct cursor program, uintptr_t pc)
{
    while (program.next < program.end && reader->at <= pc && !reader->has_failed) {
        unsigned instruction = take_fixed(&program, 1), operand = instruction & OPERAND_BITS;

        if (instruction >= RESTORE)
            restore(reader, operand);
        else if (instruction >= OFFSET)
            save(reader, operand, SAVED_IN_FRAME, take_leb128(&program, false) * reader->data_unit);
        else if (instruction >= ADVANCE)
            reader->at += (uintptr_t)operand * reader->code_unit;
        else
            take_long_instruction(reader, instruction, &program);
    }
}

/* Reads the part that functions have in common, up to its instructions. Every linker's functions
 * have extra data, whose last byte is the encoding of their addresses. */
static bool read_common_part(struct cursor *common, struct table_reader *reader)
{
    enum { ID_AND_VERSION = 5 };

    common->next += ID_AND_VERSION;
    bool has_extra_data = take_fixed(common, 1) == 'z';
    while (has_extra_data && take_fixed(common, 1) != 0)
        continue;
    reader->code_unit = take_unsigned(common);
    reader->data_unit = (int32_t)take_leb128(common, true);
    reader->return_register = take_unsigned(common);
    const struct cursor extra = take_block(common);
    return has_extra_data && extra.end > extra.next && extra.end[-1] == RELATIVE_SIGNED_4;
}

struct frame_rule frame_rule_at(const struct function_extent *function, uintptr_t pc)
{
    enum { START_AND_SIZE = 8 };
    const struct frame_rule unknown = { .base = FROM_UNKNOWN };
    struct table_reader reader = { .at = function->start };

    if (!function->description)
        return unknown;
    struct cursor own = entry_at(function->description);
    const uint8_t *link = own.next;
    struct cursor common = entry_at(link - take_fixed(&own, sizeof(uint32_t)));
    if (!read_common_part(&common, &reader))
        return unknown;
    run_until(&reader, common, pc);
    reader.first_rule = reader.rule;
    own.next += START_AND_SIZE;
    take_block(&own);
    run_until(&reader, own, pc);
    return reader.has_failed ? unknown : reader.rule;
}
