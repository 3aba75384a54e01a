/* A benchmark kernel: passes over blocks of arithmetic, of loads and stores, or of both. Its code
 * does not depend on the size of its data, nor on a vector length that the CPU sets. */
#pragma once

#include "cli/bench/kernels/patterns.h"

/* Single: each block of one array has a part that is loaded and a part that is stored.
 * Split: the stores have an array of their own, and an even number of loads has two. */
enum layout { LAYOUT_AUTO, LAYOUT_SINGLE, LAYOUT_SPLIT };
extern const char *const layout_names[];

struct vector_shape {
    uint32_t bytes; /* of one register; 0 for the CPU's own */
    uint32_t grouping;
};

/* How many instructions of each kind follow one another. */
struct interleaving {
    uint32_t arithmetic, memory;
};

struct kernel {
    enum isa isa;
    enum data_type type;
    struct vector_shape vector;
    enum operation operation;
    uint32_t operation_count; /* in a block */
    struct access_pattern pattern;
    uint32_t pattern_count; /* in a block */
    enum layout layout;
    struct interleaving interleaving;
};

/* What one cursor does in a block, in operands. */
struct stream {
    uint32_t accesses, step;
};

enum { STORE_STREAM = 2, CLOCK_CYCLES_PER_BLOCK = 126 };

/* A block of either chain takes at least CLOCK_CYCLES_PER_BLOCK, so the faster one gives the clock.
 * Adds take just that on any idle core, but a busy sibling thread can delay them by a fifth.
 * Multiplies need a port less often and suffer much less, but some CPUs take longer over them. */
enum clock_chain { CHAIN_OF_ADDS, CHAIN_OF_MULTIPLIES };

/* Each sets the counts of a block for one kind of kernel. */
void kernel_shape_arithmetic(struct kernel *kernel);
void kernel_shape_memory(struct kernel *kernel);
void kernel_shape_mixed(struct kernel *kernel, double operations_per_byte);

uint32_t kernel_accesses(const struct kernel *kernel);
struct stream kernel_stream(const struct kernel *kernel, unsigned index);

/* FMA counts 2. */
unsigned operations_per_lane(enum operation operation);

/* The body of a function, for the caller to free; NULL without memory. The ISA must have the
 * patterns that the kernel uses. */
char *kernel_assembly(const struct kernel *kernel);
char *probe_assembly(enum isa isa, struct vector_shape vector);
char *clock_assembly(const struct family_patterns *family, enum clock_chain chain);
