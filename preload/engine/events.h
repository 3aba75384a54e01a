/* What an engine counts. */
#pragma once

#include "common/measurement/evidence.h"
#include "common/measurement/measurement.h"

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

struct operation_counts {
    uint64_t present; /* a bit for each that is not 0 */
    uint16_t counts[CLASS_COUNT];
};

_Static_assert(CLASS_COUNT <= 64, "each operation has a bit");

static inline void operation_counts_add(struct operation_counts *operations, unsigned operation,
                                        unsigned count)
{
    operations->present |= UINT64_C(1) << operation;
    operations->counts[operation] += count;
}

static inline unsigned lane_bits(enum precision precision)
{
    return 16U << precision;
}

static inline unsigned width_bits(enum precision precision, enum width width)
{
    return width == WIDTH_SCALAR ? lane_bits(precision) : 64U << width;
}

void cost_describe_events(struct event_set *set);
