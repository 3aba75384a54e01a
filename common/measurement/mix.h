/* The instruction mix: which kinds of instruction did a point's FLOPs and moved its bytes. */
#pragma once

enum mix_part {
    MIX_F32, /* parts of the FLOPs */
    MIX_F64,
    MIX_SCALAR,
    MIX_128,
    MIX_256,
    MIX_512,
    MIX_FMA,
    MIX_LOADS, /* parts of the bytes */
    MIX_STORES,
    MIX_PART_COUNT
};

/* As result files spell them, and as people read them, in the order of the enum. */
extern const char *const mix_part_names[MIX_PART_COUNT], *const mix_part_titles[MIX_PART_COUNT];

/* The bytes of a vector, for MIX_SCALAR (0) to MIX_512. */
static inline int mix_vector_bytes(enum mix_part width)
{
    return width == MIX_SCALAR ? 0 : 8 << (width - MIX_SCALAR);
}
