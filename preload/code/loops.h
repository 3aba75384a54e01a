/* Finds the loops of a function in its machine code. Nothing here allocates or locks. */
#pragma once

#include "preload/code/reader.h"

enum { FUNCTION_SIZE_MAX = 1 << 20, FUNCTION_BLOCKS_MAX = 1 << 15, FUNCTION_YIELDS_MAX = 256 };

/* Indexes of blocks and edges start at 1, so that 0 is none. Offsets are from the function. */
struct basic_block {
    uint32_t start;
    uint32_t branch;                /* 1 + the offset of the conditional jump that ends it */
    uint32_t first_out, first_in;   /* edges */
    uint32_t next_out;              /* while the search is inside it */
    uint32_t parent, entered, left; /* of the depth-first search */
    uint32_t head;                  /* of the innermost loop that holds it, other than its own */
    uint32_t name;                  /* as the head of a loop: 1 + the offset of its branch */
    uint32_t spin;                  /* the block that names the spin that it is part of */
    bool is_head, is_named_by_back_edge, yields;
};

/* Room for the work on one function. */
struct loop_finder {
    /* Its owner sets these two. */
    const struct code_reader *reader;
    const struct module *module;
    uintptr_t start;
    uint32_t branch_count, block_count, edge_count, yield_count;
    uint32_t yields[FUNCTION_YIELDS_MAX];
    struct branch {
        uint32_t offset, target; /* UINT32_MAX outside the function */
        enum step_kind kind;
    } branches[FUNCTION_BLOCKS_MAX];
    uint64_t starts_block[FUNCTION_SIZE_MAX / 64 + 1];
    struct basic_block blocks[FUNCTION_BLOCKS_MAX + 1];
    struct flow_edge {
        uint32_t from, to, next_out, next_in;
    } edges[3 * FUNCTION_BLOCKS_MAX + 1];
    uint32_t by_entry[FUNCTION_BLOCKS_MAX + 1], pending[FUNCTION_BLOCKS_MAX + 1];
};

/* The first instruction from `pc` on that is not there only for alignment, or `limit`. */
uintptr_t skip_padding(const struct loop_finder *finder, uintptr_t pc, uintptr_t limit);

/* Reads the function at `start`, and returns its end: `limit`, or with `find_end` the first place
 * past which nothing jumps or falls. Leaves no blocks if it has no loops, or is too large. */
uintptr_t loops_find(struct loop_finder *finder, uintptr_t start, uintptr_t limit, bool find_end);

/* For blocks 1 to block_count: the address of the branch that repeats or leaves the innermost loop
 * around it, or 0 outside loops. */
uintptr_t loops_around(const struct loop_finder *finder, uint32_t block);
