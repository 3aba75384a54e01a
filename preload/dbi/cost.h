/* The FLOPs and bytes of one execution of an instruction. */
#pragma once

#include "common/model/measurement.h"
#include "preload/dbi/decode.h"

enum precision { PRECISION_F16, PRECISION_F32, PRECISION_F64, PRECISION_COUNT };
enum width { WIDTH_SCALAR, WIDTH_128, WIDTH_256, WIDTH_512, WIDTH_COUNT };

#define COST_FLOPS(precision, width) ((precision)*WIDTH_COUNT + (width))

/* The engine's events, after those of COST_FLOPS. */
enum {
    COST_FLOPS_X87 = PRECISION_COUNT * WIDTH_COUNT,
    COST_BYTES_LOADED,
    COST_BYTES_STORED,
    COST_UNPRICED,
    COST_FUSED_FLOPS,
    COST_EVENT_COUNT,
    FIRST_MISS_EVENT = COST_EVENT_COUNT /* those of the simulation follow */
};

/* Of an instruction or of a fragment, which is short enough never to overflow it. */
struct cost {
    uint16_t events[COST_EVENT_COUNT];
};

/* For a repeated string instruction, this adds one repetition. */
void cost_add_instruction(struct cost *cost, const struct instruction *instruction);

/* How many elements of `element_bits` a gather or scatter has. */
unsigned cost_gather_count(const ZydisDecodedInstruction *decoded, unsigned element_bits);

/* Whether the memory operand is neither loaded nor stored, as by a prefetch. */
bool cost_only_names_an_address(const ZydisDecodedInstruction *decoded);

void cost_describe_events(struct event_set *set);
