#include "common/counters/recipe.h"

/* clang-format off */
#define MODEL(number) { "GenuineIntel", 6, number, number }
#define SCALAR WIDTH_SCALAR_BITS

#define UOP_ACCESSES \
    ACCESSES("MEM_UOPS_RETIRED:ALL_LOADS", 0x81d0), \
    ACCESSES("MEM_UOPS_RETIRED:ALL_STORES", 0x82d0)

/* ANY counts a read-modify-write instruction once. */
#define INSTRUCTION_ACCESSES \
    ACCESSES("MEM_INST_RETIRED:ALL_LOADS", 0x81d0), \
    ACCESSES("MEM_INST_RETIRED:ALL_STORES", 0x82d0), \
    SHARED("MEM_INST_RETIRED:ANY", 0x83d0, EVENT_ACCESSES)

/* They count as loads, and load nothing. libpfm4 does not let the kinds share a counter. */
#define PREFETCH(name, code) RECIPE_ROW(name, code, EVENT_ACCESSES, -1, .flags = RECIPE_IF_ROOM)
#define PREFETCHES(event, code) \
    PREFETCH(event ":T0", 0x0200 | (code)), PREFETCH(event ":T1_T2", 0x0400 | (code)), \
    PREFETCH(event ":NTA", 0x0100 | (code)), PREFETCH(event ":PREFETCHW", 0x0800 | (code))

#define SANDY_BRIDGE_FLOPS \
    FLOPS("FP_COMP_OPS_EXE:SSE_SCALAR_DOUBLE",    0x8010, 1, 64, SCALAR, RECIPE_ESTIMATE), \
    FLOPS("SIMD_FP_256:PACKED_DOUBLE",            0x0211, 4, 64, 256,    RECIPE_ESTIMATE), \
    FLOPS("FP_COMP_OPS_EXE:SSE_FP_PACKED_DOUBLE", 0x1010, 2, 64, 128,    RECIPE_ESTIMATE), \
    FLOPS("FP_COMP_OPS_EXE:SSE_FP_SCALAR_SINGLE", 0x2010, 1, 32, SCALAR, RECIPE_ESTIMATE), \
    FLOPS("SIMD_FP_256:PACKED_SINGLE",            0x0111, 8, 32, 256,    RECIPE_ESTIMATE), \
    FLOPS("FP_COMP_OPS_EXE:SSE_PACKED_SINGLE",    0x4010, 4, 32, 128,    RECIPE_ESTIMATE), \
    SHARED("FP_COMP_OPS_EXE:0xa0", 0xa010, EVENT_FLOPS), \
    SHARED("FP_COMP_OPS_EXE:0x50", 0x5010, EVENT_FLOPS), \
    SHARED("SIMD_FP_256:0x03", 0x0311, EVENT_FLOPS), \
    SHARED("FP_COMP_OPS_EXE:0xf0", 0xf010, EVENT_FLOPS)
#define SANDY_BRIDGE_CAVEAT \
    "this CPU counts FLOPs as they execute, retries included, so they read high; --backend dbi is exact"

/* These count an FMA twice by themselves. */
#define FP_ARITH(umask) "FP_ARITH_INST_RETIRED:" umask
#define DOUBLES_TO_256 \
    FLOPS(FP_ARITH("SCALAR_DOUBLE"),      0x01c7, 1, 64, SCALAR, 0), \
    FLOPS(FP_ARITH("256B_PACKED_DOUBLE"), 0x10c7, 4, 64, 256, 0), \
    FLOPS(FP_ARITH("128B_PACKED_DOUBLE"), 0x04c7, 2, 64, 128, 0)
#define SINGLES_TO_256 \
    FLOPS(FP_ARITH("SCALAR_SINGLE"),      0x02c7, 1, 32, SCALAR, 0), \
    FLOPS(FP_ARITH("256B_PACKED_SINGLE"), 0x20c7, 8, 32, 256, 0), \
    FLOPS(FP_ARITH("128B_PACKED_SINGLE"), 0x08c7, 4, 32, 128, 0)
#define FLOPS_TO_256 DOUBLES_TO_256, SINGLES_TO_256
#define FLOPS_TO_512 \
    DOUBLES_TO_256, FLOPS(FP_ARITH("512B_PACKED_DOUBLE"), 0x40c7, 8, 64, 512, 0), \
    SINGLES_TO_256, FLOPS(FP_ARITH("512B_PACKED_SINGLE"), 0x80c7, 16, 32, 512, 0)

/* Events of one weight share a counter at the price of their width. Ice Lake and its successors
 * have names for these pairs, and libpfm4 joins no masks for them. */
#define SHARED_ARITH(umask, code) SHARED(FP_ARITH(umask), code, EVENT_FLOPS)
#define PAIRS_BY_MASKS \
    SHARED_ARITH("SCALAR_DOUBLE:SCALAR_SINGLE", 0x03c7), \
    SHARED_ARITH("128B_PACKED_SINGLE:256B_PACKED_DOUBLE", 0x18c7)
#define PAIRS_BY_NAME SHARED_ARITH("SCALAR", 0x03c7), SHARED_ARITH("4_FLOPS", 0x18c7)

/* With still fewer counters, events of unlike weights share one, and FLOPs become a range. PAPI
 * refuses a mask that is a number, so these are read through perf_event_open. */
#define UNLIKE_TO_256 \
    SHARED_ARITH("0x1c", 0x1cc7), SHARED_ARITH("0x3c", 0x3cc7), SHARED_ARITH("0x3f", 0x3fc7)
#define UNLIKE_TO_512 \
    SHARED_ARITH("0x1c", 0x1cc7), SHARED_ARITH("0xe0", 0xe0c7), SHARED_ARITH("0xfc", 0xfcc7), \
    SHARED_ARITH("0xff", 0xffc7)

#define L1_MISSES MISSES(1, "L1D:REPLACEMENT", 0x0151)
#define ALL_MISSES(l2_code) \
    L1_MISSES, MISSES(2, "L2_LINES_IN:ALL", l2_code), MISSES(3, "LONGEST_LAT_CACHE:MISS", 0x412e)

#define SERVER_EVENTS(prefetch_code, l2_code) \
    RECIPE_EVENTS(INSTRUCTION_ACCESSES, FLOPS_TO_512, PAIRS_BY_NAME, SHARED_ARITH("8_FLOPS", 0x60c7), \
                  UNLIKE_TO_512, ALL_MISSES(l2_code), PREFETCHES("SW_PREFETCH_ACCESS", prefetch_code))

const struct recipe intel_recipes[] = {
    { .family = "Sandy Bridge", .pmus = RECIPE_PMUS("snb", "snb_ep"),
      .cpus = RECIPE_CPUS(MODEL(0x2a), MODEL(0x2d)),
      .events = RECIPE_EVENTS(UOP_ACCESSES, SANDY_BRIDGE_FLOPS, L1_MISSES,
                              MISSES(2, "L2_LINES_IN:ANY", 0x07f1)),
      .vector_bits = 256, .caveat = SANDY_BRIDGE_CAVEAT },
    { .family = "Ivy Bridge", .pmus = RECIPE_PMUS("ivb", "ivb_ep"),
      .cpus = RECIPE_CPUS(MODEL(0x3a), MODEL(0x3e)),
      .events = RECIPE_EVENTS(UOP_ACCESSES, SANDY_BRIDGE_FLOPS, ALL_MISSES(0x07f1)),
      .vector_bits = 256, .caveat = SANDY_BRIDGE_CAVEAT },
    { .family = "Haswell", .pmus = RECIPE_PMUS("hsw", "hsw_ep"),
      .cpus = RECIPE_CPUS(MODEL(0x3c), MODEL(0x3f), MODEL(0x45), MODEL(0x46)),
      .events = RECIPE_EVENTS(UOP_ACCESSES,
                              FLOPS("AVX:ALL", 0x07c6, 1, 0, 256, RECIPE_PER_LANE | RECIPE_ESTIMATE),
                              ALL_MISSES(0x07f1)),
      .vector_bits = 256, .misses_flop_kinds = true,
      .caveat = "this CPU has no FLOP events, and counts 256-bit AVX instructions, moves included; "
                "with --data-type each is taken for one operation on each lane, but --backend dbi is exact" },
    { .family = "Broadwell", .pmus = RECIPE_PMUS("bdw", "bdw_ep"),
      .cpus = RECIPE_CPUS(MODEL(0x3d), MODEL(0x47), MODEL(0x4f), MODEL(0x56)),
      .events = RECIPE_EVENTS(UOP_ACCESSES, FLOPS_TO_256, PAIRS_BY_MASKS, UNLIKE_TO_256, ALL_MISSES(0x07f1)),
      .vector_bits = 256 },
    { .family = "Skylake", .pmus = RECIPE_PMUS("skl"),
      .cpus = RECIPE_CPUS(MODEL(0x4e), MODEL(0x5e), MODEL(0x8e), MODEL(0x9e), MODEL(0xa5), MODEL(0xa6)),
      .events = RECIPE_EVENTS(INSTRUCTION_ACCESSES, FLOPS_TO_256, PAIRS_BY_MASKS, UNLIKE_TO_256,
                              ALL_MISSES(0x1ff1), PREFETCHES("SW_PREFETCH", 0x32)),
      .vector_bits = 256 },
    { .family = "Skylake or Cascade Lake server", .pmus = RECIPE_PMUS("skx", "clx"),
      .cpus = RECIPE_CPUS(MODEL(0x55)),
      .events = RECIPE_EVENTS(INSTRUCTION_ACCESSES, FLOPS_TO_512, PAIRS_BY_MASKS,
                              SHARED_ARITH("256B_PACKED_SINGLE:512B_PACKED_DOUBLE", 0x60c7),
                              UNLIKE_TO_512, ALL_MISSES(0x1ff1), PREFETCHES("SW_PREFETCH", 0x32)) },
    { .family = "Ice Lake", .pmus = RECIPE_PMUS("icl", "icx"),
      .cpus = RECIPE_CPUS(MODEL(0x6a), MODEL(0x6c), MODEL(0x7d), MODEL(0x7e), MODEL(0x8c), MODEL(0x8d),
                          MODEL(0xa7)),
      .events = SERVER_EVENTS(0x32, 0x1ff1) },
    { .family = "Sapphire or Emerald Rapids", .pmus = RECIPE_PMUS("spr", "emr"),
      .cpus = RECIPE_CPUS(MODEL(0x8f), MODEL(0xcf)),
      .events = SERVER_EVENTS(0x40, 0x1f25) },
    { .family = "Granite Rapids", .pmus = RECIPE_PMUS("gnr"),
      .cpus = RECIPE_CPUS(MODEL(0xad), MODEL(0xae)),
      .events = SERVER_EVENTS(0x40, 0x1f25) },
    { .family = "Alder, Raptor or Meteor Lake", .pmus = RECIPE_PMUS("adl_glc"),
      .cpus = RECIPE_CPUS(MODEL(0x97), MODEL(0x9a), MODEL(0xb7), MODEL(0xba), MODEL(0xbf), MODEL(0xaa),
                          MODEL(0xac), MODEL(0xb5)),
      .events = RECIPE_EVENTS(INSTRUCTION_ACCESSES, FLOPS_TO_256, PAIRS_BY_NAME, UNLIKE_TO_256,
                              ALL_MISSES(0x1f25), PREFETCHES("SW_PREFETCH_ACCESS", 0x40)),
      .vector_bits = 256 },
    /* Event 0xc7 means something else here. Intel's tables have no event for the lines that enter
     * L1, and do not say whether a 256-bit access is one uop or two. */
    { .family = "Sierra or Clearwater Forest", .pmus = RECIPE_PMUS("srf"),
      .cpus = RECIPE_CPUS(MODEL(0xaf), MODEL(0xdd)),
      .events = RECIPE_EVENTS(UOP_ACCESSES, SHARED("MEM_UOPS_RETIRED:ALL", 0x83d0, EVENT_ACCESSES),
                              FLOPS("FP_FLOPS_RETIRED:FP64", 0x01c8, 1, 64, 0, 0),
                              FLOPS("FP_FLOPS_RETIRED:FP32", 0x02c8, 1, 32, 0, 0),
                              SHARED("FP_FLOPS_RETIRED:ALL", 0x03c8, EVENT_FLOPS)),
      .vector_bits = 256, .whole_access_bits = 128 },
    { 0 },
};
/* clang-format on */
