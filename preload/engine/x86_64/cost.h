/* The FLOPs and bytes of one execution of an instruction. */
#pragma once

#include "preload/engine/events.h"
#include "preload/engine/x86_64/decode.h"

enum shape { NOT_ARITHMETIC, SCALAR, PACKED, X87 };
enum unit { UNIT_ADD, UNIT_MULTIPLY, UNIT_FMA, UNIT_DIVIDE, UNIT_ROOT };

struct arithmetic {
    uint8_t shape;
    uint8_t precision;
    uint8_t flops_per_lane;
    uint8_t unit;
};

const struct arithmetic *cost_arithmetic_of(const ZydisDecodedInstruction *decoded);

/* For a scalar or a packed shape. */
enum width cost_arithmetic_width(const ZydisDecodedInstruction *decoded);

/* For a repeated string instruction, this adds one repetition. */
void cost_add_instruction(struct cost *cost, const struct decoded_instruction *instruction);

/* How many elements of `element_bits` a gather or scatter has. */
unsigned cost_gather_count(const ZydisDecodedInstruction *decoded, unsigned element_bits);

/* Whether the memory operand is neither loaded nor stored, as by a prefetch. */
bool cost_only_names_an_address(const ZydisDecodedInstruction *decoded);
