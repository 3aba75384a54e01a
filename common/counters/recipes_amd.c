#include "common/counters/recipe.h"

/* clang-format off */
#define MODELS(family, first, last) { "AuthenticAMD", family, first, last }

/* The second counts a read-modify-write once more. Both include speculation. */
#define ALL_DISPATCHES "LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH"
#define DISPATCHES ACCESSES(ALL_DISPATCHES, 0x0729), ACCESSES("LS_DISPATCH:LD_ST_DISPATCH", 0x0429)
#define SHARED_DISPATCHES \
    RECIPE_ROW(ALL_DISPATCHES, 0x0729, EVENT_ACCESSES, 1, .most_weight = 2, .flags = RECIPE_SHARED)

/* The FLOP event counts lanes and FMAs by itself, and takes two counters. */
#define ALL_FLOPS(code) FLOPS("RETIRED_SSE_AVX_FLOPS:ANY", code, 1, 0, 0, 0)
#define ZEN1_FLOPS "RETIRED_SSE_AVX_OPERATIONS"
#define ZEN1_MASKS(p) ":" p "_ADD_SUB_FLOPS:" p "_MULT_FLOPS:" p "_DIV_FLOPS:" p "_MULT_ADD_FLOPS"

#define BY_WIDTH "RETIRED_FP_OPS_BY_WIDTH"
#define UOPS(umask) ":" umask "_UOPS_RETIRED"
#define WIDTH(umask, code, width) \
    RECIPE_ROW(BY_WIDTH UOPS(umask), code, EVENT_OPERANDS, 1, .width_bits = (width))
#define WIDTHS \
    WIDTH("SCALAR", 0x0408, WIDTH_SCALAR_BITS), WIDTH("PACK128", 0x0808, 128), \
    WIDTH("PACK256", 0x1008, 256), WIDTH("PACK512", 0x2008, 512), \
    SHARED(BY_WIDTH UOPS("SCALAR") UOPS("PACK128"), 0x0c08, EVENT_OPERANDS), \
    SHARED(BY_WIDTH UOPS("PACK256") UOPS("PACK512"), 0x3008, EVENT_OPERANDS)

/* L3's events are not per thread, so L3 and DRAM go together. */
#define L1_MISSES MISSES(1, "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:CHANGE_TO_X", 0xe860)
#define L2_MISSES(prefetchers, umask) \
    MISSES(2, "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C", 0x0864), \
    MISSES(2, "L2_PREFETCH_HIT_L3:" prefetchers, (umask) << 8 | 0x71), \
    MISSES(2, "L2_PREFETCH_MISS_L3:" prefetchers, (umask) << 8 | 0x72)
#define ZEN4_PREFETCHERS \
    "L2_STREAM:L2_NEXT_LINE:L2_UP_DOWN:L2_BURST:L2_STRIDE:L1_STREAM:L1_STRIDE:L1_REGION"

/* The FLOP event's upper mask bits select a data type here, so they must stay clear. */
#define ZEN5_EVENTS \
    RECIPE_EVENTS(ALL_FLOPS(0x0f03), DISPATCHES, WIDTHS, SHARED_DISPATCHES, \
                  MISSES(1, "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S", 0xe060), \
                  L2_MISSES("L1_DC_L2_HW_PF", 0xff))

const struct recipe amd_recipes[] = {
    { .family = "Zen 1", .pmus = RECIPE_PMUS("amd64_fam17h_zen1"),
      .cpus = RECIPE_CPUS(MODELS(0x17, 0x00, 0x2f)),
      .events = RECIPE_EVENTS(
          FLOPS(ZEN1_FLOPS ZEN1_MASKS("DP"), 0xf003, 1, 64, 0, 0),
          FLOPS(ZEN1_FLOPS ZEN1_MASKS("SP"), 0x0f03, 1, 32, 0, 0),
          SHARED(ZEN1_FLOPS ZEN1_MASKS("SP") ZEN1_MASKS("DP"), 0xff03, EVENT_FLOPS),
          DISPATCHES, SHARED_DISPATCHES, L1_MISSES, L2_MISSES("ANY", 0x3f)),
      .vector_bits = 256, .widest_access_bits = 128, .pairs_flop_counters = true },
    { .family = "Zen 2", .pmus = RECIPE_PMUS("amd64_fam17h_zen2"),
      .cpus = RECIPE_CPUS(MODELS(0x17, 0x30, 0xaf)),
      .events = RECIPE_EVENTS(ALL_FLOPS(0x0f03), DISPATCHES, SHARED_DISPATCHES, L1_MISSES,
                              L2_MISSES("ANY", 0x1f)),
      .vector_bits = 256, .pairs_flop_counters = true },
    { .family = "Zen 3", .pmus = RECIPE_PMUS("amd64_fam19h_zen3"),
      .cpus = RECIPE_CPUS(MODELS(0x19, 0x00, 0x0f), MODELS(0x19, 0x20, 0x5f)),
      .events = RECIPE_EVENTS(ALL_FLOPS(0x0f03), DISPATCHES, SHARED_DISPATCHES, L1_MISSES,
                              L2_MISSES("L2_HW_PREFETCHER:L1_HW_PREFETCHER", 0xff)),
      .vector_bits = 256, .pairs_flop_counters = true },
    { .family = "Zen 4", .pmus = RECIPE_PMUS("amd64_fam19h_zen4"),
      .cpus = RECIPE_CPUS(MODELS(0x19, 0x10, 0x1f), MODELS(0x19, 0x60, 0xaf)),
      .events = RECIPE_EVENTS(ALL_FLOPS(0x1f03), DISPATCHES, WIDTHS, SHARED_DISPATCHES, L1_MISSES,
                              L2_MISSES(ZEN4_PREFETCHERS, 0xff)),
      .pairs_flop_counters = true },
    /* These PMUs' names are ours, not libpfm4's, which makes the codes apply whatever its version. */
    { .family = "Zen 5", .pmus = RECIPE_PMUS("zen5"),
      .cpus = RECIPE_CPUS(MODELS(0x1a, 0x00, 0x4f), MODELS(0x1a, 0x60, 0x7f)),
      .events = ZEN5_EVENTS, .pairs_flop_counters = true },
    { .family = "Zen 6", .pmus = RECIPE_PMUS("zen6"),
      .cpus = RECIPE_CPUS(MODELS(0x1a, 0x50, 0x5f), MODELS(0x1a, 0x80, 0xff)),
      .events = ZEN5_EVENTS, .pairs_flop_counters = true },
    { 0 },
};
/* clang-format on */
