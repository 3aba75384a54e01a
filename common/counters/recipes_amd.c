#include "common/counters/recipe.h"

/* clang-format off */
#define MODELS(family, first, last) { "AuthenticAMD", family, first, last }

/* The second counts a read-modify-write once more. Both include speculation. */
#define DISPATCHES \
    ACCESSES("LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH", 0x0729), \
    ACCESSES("LS_DISPATCH:LD_ST_DISPATCH", 0x0429)

/* The FLOP event counts lanes and FMAs by itself, and takes two counters. */
#define ALL_FLOPS(code) FLOPS("RETIRED_SSE_AVX_FLOPS:ANY", code, 1, 0, 0, 0)
#define ZEN1_FLOPS "RETIRED_SSE_AVX_OPERATIONS"
#define ZEN1_MASKS(p) ":" p "_ADD_SUB_FLOPS:" p "_MULT_FLOPS:" p "_DIV_FLOPS:" p "_MULT_ADD_FLOPS"

#define WIDTH(umask, code, width) \
    RECIPE_ROW("RETIRED_FP_OPS_BY_WIDTH:" umask "_UOPS_RETIRED", code, EVENT_OPERANDS, 1, \
               .width_bits = (width))
#define WIDTHS \
    WIDTH("SCALAR", 0x0408, WIDTH_SCALAR_BITS), WIDTH("PACK128", 0x0808, 128), \
    WIDTH("PACK256", 0x1008, 256), WIDTH("PACK512", 0x2008, 512)

/* L3's events are not per thread, so L3 and DRAM go together. */
#define L1_MISSES MISSES(1, "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:CHANGE_TO_X", 0xe860)
#define L2_MISSES(prefetchers, umask) \
    MISSES(2, "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C", 0x0864), \
    MISSES(2, "L2_PREFETCH_HIT_L3:" prefetchers, (umask) << 8 | 0x71), \
    MISSES(2, "L2_PREFETCH_MISS_L3:" prefetchers, (umask) << 8 | 0x72)
#define ZEN4_PREFETCHERS "L2_STREAM:L2_NEXT_LINE:L2_UP_DOWN:L2_BURST:L2_STRIDE"

const struct recipe amd_recipes[] = {
    { .family = "Zen 1", .pmus = RECIPE_PMUS("amd64_fam17h_zen1"),
      .cpus = RECIPE_CPUS(MODELS(0x17, 0x00, 0x2f)),
      .events = RECIPE_EVENTS(
          FLOPS(ZEN1_FLOPS ZEN1_MASKS("DP"), 0xf003, 1, 64, 0, 0),
          FLOPS(ZEN1_FLOPS ZEN1_MASKS("SP"), 0x0f03, 1, 32, 0, 0),
          FLOPS(ZEN1_FLOPS ZEN1_MASKS("SP") ZEN1_MASKS("DP"), 0xff03, 1, 0, 0, RECIPE_SHARED),
          DISPATCHES, L1_MISSES, L2_MISSES("ANY", 0x3f)),
      .widest_access_bits = 128 },
    { .family = "Zen 2", .pmus = RECIPE_PMUS("amd64_fam17h_zen2"),
      .cpus = RECIPE_CPUS(MODELS(0x17, 0x30, 0xaf)),
      .events = RECIPE_EVENTS(ALL_FLOPS(0x0f03), DISPATCHES, L1_MISSES, L2_MISSES("ANY", 0x1f)) },
    { .family = "Zen 3", .pmus = RECIPE_PMUS("amd64_fam19h_zen3"),
      .cpus = RECIPE_CPUS(MODELS(0x19, 0x00, 0x0f), MODELS(0x19, 0x20, 0x5f)),
      .events = RECIPE_EVENTS(ALL_FLOPS(0x0f03), DISPATCHES, L1_MISSES,
                              L2_MISSES("L2_HW_PREFETCHER", 0x1f)) },
    { .family = "Zen 4", .pmus = RECIPE_PMUS("amd64_fam19h_zen4"),
      .cpus = RECIPE_CPUS(MODELS(0x19, 0x10, 0x1f), MODELS(0x19, 0x60, 0xaf)),
      .events = RECIPE_EVENTS(ALL_FLOPS(0x1f03), DISPATCHES, WIDTHS, L1_MISSES,
                              L2_MISSES(ZEN4_PREFETCHERS, 0x1f)) },
    /* The FLOP event's upper mask bits select a data type here, so they must stay clear. The PMU's
     * name is ours, not libpfm4's, which makes the codes apply whatever its version. */
    { .family = "Zen 5", .pmus = RECIPE_PMUS("zen5"),
      .cpus = RECIPE_CPUS(MODELS(0x1a, 0x00, 0x4f), MODELS(0x1a, 0x60, 0x7f)),
      .events = RECIPE_EVENTS(ALL_FLOPS(0x0f03), DISPATCHES, WIDTHS,
                              MISSES(1, "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S", 0xe060),
                              L2_MISSES(ZEN4_PREFETCHERS, 0x1f)) },
    { 0 },
};
/* clang-format on */
