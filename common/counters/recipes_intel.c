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
    RECIPE_ROW("MEM_INST_RETIRED:ANY", 0x83d0, EVENT_ACCESSES, 1, .flags = RECIPE_SHARED)

#define SANDY_BRIDGE_FLOPS \
    FLOPS("FP_COMP_OPS_EXE:SSE_SCALAR_DOUBLE",    0x8010, 1, 64, SCALAR, RECIPE_ESTIMATE), \
    FLOPS("SIMD_FP_256:PACKED_DOUBLE",            0x0211, 4, 64, 256,    RECIPE_ESTIMATE), \
    FLOPS("FP_COMP_OPS_EXE:SSE_FP_PACKED_DOUBLE", 0x1010, 2, 64, 128,    RECIPE_ESTIMATE), \
    FLOPS("FP_COMP_OPS_EXE:SSE_FP_SCALAR_SINGLE", 0x2010, 1, 32, SCALAR, RECIPE_ESTIMATE), \
    FLOPS("SIMD_FP_256:PACKED_SINGLE",            0x0111, 8, 32, 256,    RECIPE_ESTIMATE), \
    FLOPS("FP_COMP_OPS_EXE:SSE_PACKED_SINGLE",    0x4010, 4, 32, 128,    RECIPE_ESTIMATE)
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

/* Events of one weight can share a counter. Their operands are then taken to be the f64 ones. */
#define SHARED(umask, code, weight, width) \
    FLOPS(FP_ARITH(umask), code, weight, 0, width, RECIPE_SHARED | RECIPE_LOSES_WIDTH)
#define SHARED_BY_MASKS \
    SHARED("SCALAR_DOUBLE:SCALAR_SINGLE", 0x03c7, 1, SCALAR), \
    SHARED("128B_PACKED_SINGLE:256B_PACKED_DOUBLE", 0x18c7, 4, 256)
#define SHARED_BY_NAME \
    SHARED("SCALAR", 0x03c7, 1, SCALAR), SHARED("4_FLOPS", 0x18c7, 4, 256)

#define L1_MISSES MISSES(1, "L1D:REPLACEMENT", 0x0151)
#define ALL_MISSES(l2_code) \
    L1_MISSES, MISSES(2, "L2_LINES_IN:ALL", l2_code), MISSES(3, "LONGEST_LAT_CACHE:MISS", 0x412e)

const struct recipe intel_recipes[] = {
    { .family = "Sandy Bridge", .pmus = RECIPE_PMUS("snb", "snb_ep"),
      .cpus = RECIPE_CPUS(MODEL(0x2a), MODEL(0x2d)),
      .events = RECIPE_EVENTS(UOP_ACCESSES, SANDY_BRIDGE_FLOPS, L1_MISSES,
                              MISSES(2, "L2_LINES_IN:ANY", 0x07f1)),
      .caveat = SANDY_BRIDGE_CAVEAT },
    { .family = "Ivy Bridge", .pmus = RECIPE_PMUS("ivb", "ivb_ep"),
      .cpus = RECIPE_CPUS(MODEL(0x3a), MODEL(0x3e)),
      .events = RECIPE_EVENTS(UOP_ACCESSES, SANDY_BRIDGE_FLOPS, ALL_MISSES(0x07f1)),
      .caveat = SANDY_BRIDGE_CAVEAT },
    { .family = "Haswell", .pmus = RECIPE_PMUS("hsw", "hsw_ep"),
      .cpus = RECIPE_CPUS(MODEL(0x3c), MODEL(0x3f), MODEL(0x45), MODEL(0x46)),
      .events = RECIPE_EVENTS(UOP_ACCESSES,
                              FLOPS("AVX:ALL", 0x07c6, 1, 0, 256, RECIPE_PER_LANE | RECIPE_ESTIMATE),
                              ALL_MISSES(0x07f1)),
      .misses_flop_kinds = true,
      .caveat = "this CPU has no FLOP events, so each 256-bit AVX instruction, moves included, is "
                "taken for one operation on each lane; --backend dbi is exact" },
    { .family = "Broadwell", .pmus = RECIPE_PMUS("bdw", "bdw_ep"),
      .cpus = RECIPE_CPUS(MODEL(0x3d), MODEL(0x47), MODEL(0x4f), MODEL(0x56)),
      .events = RECIPE_EVENTS(UOP_ACCESSES, FLOPS_TO_256, SHARED_BY_MASKS, ALL_MISSES(0x07f1)) },
    { .family = "Skylake", .pmus = RECIPE_PMUS("skl"),
      .cpus = RECIPE_CPUS(MODEL(0x4e), MODEL(0x5e), MODEL(0x8e), MODEL(0x9e), MODEL(0xa5), MODEL(0xa6)),
      .events = RECIPE_EVENTS(INSTRUCTION_ACCESSES, FLOPS_TO_256, SHARED_BY_MASKS, ALL_MISSES(0x1ff1)) },
    { .family = "Skylake or Cascade Lake server", .pmus = RECIPE_PMUS("skx", "clx"),
      .cpus = RECIPE_CPUS(MODEL(0x55)),
      .events = RECIPE_EVENTS(INSTRUCTION_ACCESSES, FLOPS_TO_512, SHARED_BY_MASKS,
                              SHARED("256B_PACKED_SINGLE:512B_PACKED_DOUBLE", 0x60c7, 8, 512),
                              ALL_MISSES(0x1ff1)) },
    { .family = "Ice Lake", .pmus = RECIPE_PMUS("icl", "icx"),
      .cpus = RECIPE_CPUS(MODEL(0x6a), MODEL(0x6c), MODEL(0x7d), MODEL(0x7e), MODEL(0x8c), MODEL(0x8d),
                          MODEL(0xa7)),
      .events = RECIPE_EVENTS(INSTRUCTION_ACCESSES, FLOPS_TO_512, SHARED_BY_NAME,
                              SHARED("8_FLOPS", 0x60c7, 8, 512), ALL_MISSES(0x1ff1)) },
    { .family = "Sapphire or Emerald Rapids", .pmus = RECIPE_PMUS("spr", "emr"),
      .cpus = RECIPE_CPUS(MODEL(0x8f), MODEL(0xcf)),
      .events = RECIPE_EVENTS(INSTRUCTION_ACCESSES, FLOPS_TO_512, SHARED_BY_NAME,
                              SHARED("8_FLOPS", 0x60c7, 8, 512), ALL_MISSES(0x1f25)) },
    { .family = "Alder or Raptor Lake", .pmus = RECIPE_PMUS("adl_glc"),
      .cpus = RECIPE_CPUS(MODEL(0x97), MODEL(0x9a), MODEL(0xb7), MODEL(0xba), MODEL(0xbf)),
      .events = RECIPE_EVENTS(INSTRUCTION_ACCESSES, FLOPS_TO_256, SHARED_BY_NAME, ALL_MISSES(0x1f25)) },
    { 0 },
};
/* clang-format on */
