/* The FLOPs and bytes of one execution of an instruction. */
#pragma once

#include "preload/engine/events.h"
#include "preload/engine/x86_64/decode.h"

/* For a repeated string instruction, this adds one repetition. */
void cost_add_instruction(struct cost *cost, const struct instruction *instruction);

/* How many elements of `element_bits` a gather or scatter has. */
unsigned cost_gather_count(const ZydisDecodedInstruction *decoded, unsigned element_bits);

/* Whether the memory operand is neither loaded nor stored, as by a prefetch. */
bool cost_only_names_an_address(const ZydisDecodedInstruction *decoded);
