/* The ways through one function's instructions, and its loops. */
#pragma once

#include "common/listing/disassembly.h"
#include "common/listing/instruction_text.h"

struct flow_step {
    struct instruction_facts facts;
    size_t target; /* the index that it may jump to; the count of steps if there is none */
    bool starts_block;
    bool is_case; /* only a jump through a table can lead here */
    /* The rest is for finding a loop. */
    bool is_reachable, is_in_loop, is_entry, follows_branch, leads_to_branch;
};

/* It has one more step than instructions, which stands for all that lies outside. */
struct control_flow {
    const struct disassembly *code; /* borrowed */
    struct flow_step *steps;
    size_t count;
};

/* Returns 0 or -ENOMEM. The caller frees `steps`. */
int control_flow_make(const struct disassembly *code, struct control_flow *flow);

/* The index of the instruction at that address, or of the step outside. */
size_t control_flow_index(const struct control_flow *flow, uint32_t address);

/* Sets `is_in_loop` of the innermost loop around a branch, and of the loops inside that. Returns
 * how many instructions they have. */
size_t control_flow_find_loop(struct control_flow *flow, uint32_t branch);
