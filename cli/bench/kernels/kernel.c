#include "cli/bench/kernels/kernel.h"

#include <math.h>
#include <sys/param.h>

/* Blocks are long enough to hide the loop, and short enough for the cache of decoded instructions.
 * Scalar ones have more accesses, so that loads and stores fall in different cache lines. */
enum { BLOCK_OPERATIONS = 64, VECTOR_ACCESSES = 32, SCALAR_ACCESSES = 64, MIXED_OPERATIONS = 768 };

const char *const layout_names[] = { "auto", "single", "split", NULL };

unsigned operations_per_lane(enum operation operation)
{
    if (operation == OP_FMA_ADD)
        return 3;
    return operation == OP_FMA ? 2 : 1;
}

uint32_t kernel_accesses(const struct kernel *kernel)
{
    return kernel->pattern_count * (kernel->pattern.loads + kernel->pattern.stores);
}

void kernel_shape_arithmetic(struct kernel *kernel)
{
    kernel->operation_count = BLOCK_OPERATIONS;
}

void kernel_shape_memory(struct kernel *kernel)
{
    bool is_scalar = isa_vector_bytes(kernel->isa) == WIDTH_OF_ELEMENT;

    kernel->pattern_count = 1;
    while (2 * kernel_accesses(kernel) <= (is_scalar ? SCALAR_ACCESSES : VECTOR_ACCESSES))
        kernel->pattern_count *= 2;
}

static double operations_for(const struct kernel *kernel, double operations_per_byte)
{
    return operations_per_byte * kernel_accesses(kernel) * data_type_bytes(kernel->type) /
           operations_per_lane(kernel->operation);
}

void kernel_shape_mixed(struct kernel *kernel, double operations_per_byte)
{
    kernel_shape_memory(kernel);
    while (kernel->pattern_count > 1 &&
           operations_for(kernel, operations_per_byte) > MIXED_OPERATIONS)
        kernel->pattern_count /= 2;
    /* With few operations, rounding would miss the intensity by much. */
    while (2 * kernel_accesses(kernel) <= 2 * ACCESS_COUNT_MAX &&
           operations_for(kernel, operations_per_byte) < 8)
        kernel->pattern_count *= 2;
    kernel->operation_count = (uint32_t)MAX(1, lround(operations_for(kernel, operations_per_byte)));
}

struct stream kernel_stream(const struct kernel *kernel, unsigned index)
{
    bool is_split = kernel->layout == LAYOUT_SPLIT;
    unsigned load_streams = is_split && kernel->pattern.loads % 2 == 0 ? 2 : 1;
    uint32_t accesses = 0;

    if (index == STORE_STREAM)
        accesses = kernel->pattern.stores * kernel->pattern_count;
    else if (index < load_streams)
        accesses = kernel->pattern.loads * kernel->pattern_count / load_streams;
    return (struct stream){ accesses, is_split || !accesses ? accesses : kernel_accesses(kernel) };
}
