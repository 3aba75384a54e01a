/* What translation needs to know of an instruction. */
#pragma once

#include "preload/engine/events.h"
#include "preload/engine/x86_64/decode.h"

enum { FORM_EVENTS_MAX = 4, FORM_OPERATIONS_MAX = 8 };

/* The instructions that something looks for by name. */
enum form_role {
    ROLE_NONE,
    ROLE_PADDING,
    ROLE_PAUSE,
    ROLE_BRANCH_LANDING,
    ROLE_WIDE_LEA,
    ROLE_POP,                  /* of eight bytes, to another register than RSP */
    ROLE_ADD_TO_STACK_POINTER, /* a constant */
};

enum {
    STATUS_FLAGS = ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_AF |
                   ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_CF,
};

struct form {
    uint8_t flow; /* if it is FLOW_UNSUPPORTED, the rest is 0 */
    uint8_t role;
    uint8_t length, opcode, modrm_offset;
    uint8_t immediate_size;    /* 0 unless its last bytes are its only immediate */
    bool is_plain_computation; /* of a common kind, that stores nothing */
    bool is_relative;          /* it has an operand relative to RIP, right behind the ModRM byte */
    bool is_kept;              /* so forms_read_kept finds it */
    uint16_t registers; /* a bit for each general one that it reads or writes, by its number */
    uint16_t flags_tested, flags_overwritten;

    uint8_t index_and_base_extensions; /* as the two low bits of a REX prefix */
    /* For a relative operand: how to turn off the bit that would extend a base register. */
    uint8_t extension_offset, extension_bits_to_set, extension_bits_to_clear;
    /* For an indirect branch: what another instruction needs to name the same operand. */
    uint8_t segment_prefix;
    bool has_short_address;
    uint8_t target_register; /* NO_REGISTER if the operand is in memory */

    /* Of one execution, or of one repetition. */
    uint8_t event_count, operation_count;
    uint8_t events[FORM_EVENTS_MAX];
    uint16_t event_amounts[FORM_EVENTS_MAX];
    uint8_t operations[FORM_OPERATIONS_MAX], operation_amounts[FORM_OPERATIONS_MAX];
};

void form_make(const struct decoded_instruction *instruction, struct form *form);

static inline void form_add_cost(const struct form *form, struct cost *cost)
{
    for (size_t i = 0; i < form->event_count; i++)
        cost->events[form->events[i]] += form->event_amounts[i];
}

static inline void form_add_operations(const struct form *form, struct operation_counts *operations)
{
    for (size_t i = 0; i < form->operation_count; i++)
        operation_counts_add(operations, form->operations[i], form->operation_amounts[i]);
}
