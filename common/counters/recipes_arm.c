#include "common/counters/recipe.h"

/* clang-format off */
#define PART(number) { "ARM", 0x41, number, number }

/* All of these include speculation. The FLOP events count an FMA twice by themselves. */
#define SPECULATED_ACCESSES ACCESSES("LD_SPEC", 0x70), ACCESSES("ST_SPEC", 0x71)
#define FIXED_AND_SCALABLE_FLOPS \
    FLOPS("FP_FIXED_OPS_SPEC", 0x80c1, 1, 0, 0, 0), \
    FLOPS("FP_SCALE_OPS_SPEC", 0x80c0, 1, 0, 0, RECIPE_PER_128_BITS)
#define REFILLS MISSES(1, "L1D_CACHE_REFILL", 0x03), MISSES(2, "L2D_CACHE_REFILL", 0x17)
#define DEMANDED(level, name, code) \
    RECIPE_ROW(name, code, EVENT_L##level##_MISSES, 1, .flags = RECIPE_OMITS_PREFETCHES)
#define NEOVERSE_MISSES \
    DEMANDED(1, "L1D_CACHE_REFILL", 0x03), DEMANDED(2, "L2D_CACHE_REFILL", 0x17), \
    DEMANDED(3, "LL_CACHE_MISS_RD", 0x37)

/* LDP and STP move two NEON registers. */
#define PAIR_BITS 256

const struct recipe arm_recipes[] = {
    { .family = "Neoverse N1", .pmus = RECIPE_PMUS("arm_n1"), .cpus = RECIPE_CPUS(PART(0xd0c)),
      .events = RECIPE_EVENTS(SPECULATED_ACCESSES,
                              FLOPS("VFP_SPEC", 0x75, 1, 0, WIDTH_SCALAR_BITS, RECIPE_PER_LANE | RECIPE_ESTIMATE),
                              FLOPS("ASE_SPEC", 0x74, 1, 0, 128, RECIPE_PER_LANE | RECIPE_ESTIMATE),
                              NEOVERSE_MISSES),
      .vector_bits = PAIR_BITS,
      .caveat = "this CPU has no FLOP events, and counts floating-point and SIMD instructions, "
                "integer ones included; with --data-type each is taken for one operation on each lane" },
    { .family = "Neoverse N2, V1 or V2", .pmus = RECIPE_PMUS("arm_n2", "arm_v1", "arm_v2"),
      .cpus = RECIPE_CPUS(PART(0xd40), PART(0xd49), PART(0xd4f)),
      .events = RECIPE_EVENTS(SPECULATED_ACCESSES, FIXED_AND_SCALABLE_FLOPS, NEOVERSE_MISSES),
      .vector_bits = PAIR_BITS },
    { .family = "Neoverse N3 or V3", .pmus = RECIPE_PMUS("arm_n3", "arm_v3"),
      .cpus = RECIPE_CPUS(PART(0xd84), PART(0xd8e)),
      .events = RECIPE_EVENTS(SPECULATED_ACCESSES, FIXED_AND_SCALABLE_FLOPS, NEOVERSE_MISSES),
      .vector_bits = PAIR_BITS },
    /* Its refill event also counts demands that met a prefetch under way. */
    { .family = "A64FX", .pmus = RECIPE_PMUS("arm_a64fx"),
      .cpus = RECIPE_CPUS({ "Fujitsu", 0x46, 0x001, 0x001 }),
      .events = RECIPE_EVENTS(SPECULATED_ACCESSES, FIXED_AND_SCALABLE_FLOPS, REFILLS,
                              RECIPE_ROW("L2D_SWAP_DM", 0x325, EVENT_L2_MISSES, -1),
                              RECIPE_ROW("L2D_CACHE_MIBMCH_PRF", 0x326, EVENT_L2_MISSES, -1)),
      .line_bytes = 256 },
    { 0 },
};
/* clang-format on */
