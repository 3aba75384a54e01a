#include <linux/perf_event.h>

#include "common/counters/recipe.h"

/* clang-format off */
#define PRESET(name, role, preference) RECIPE_ROW("PAPI_" name, 0, role, 1, .rank = (preference))
#define PRESET_FLOPS(name, precision, row_flags, preference) \
    RECIPE_ROW("PAPI_" name, 0, EVENT_FLOPS, 1, .precision_bits = (precision), .flags = (row_flags), \
               .rank = (preference))

const struct recipe generic_recipes[] = {
    /* The last resort. PAPI_FP_OPS leaves vectors out on some CPUs, so it comes second. */
    { .family = "PAPI's presets", .pmus = RECIPE_PMUS("presets"), .source = EVENTS_PAPI_PRESETS,
      .events = RECIPE_EVENTS(
          PRESET_FLOPS("DP_OPS", 64, 0, 0), PRESET_FLOPS("SP_OPS", 32, 0, 0),
          PRESET_FLOPS("FP_OPS", 0, 0, 1),
          PRESET_FLOPS("FP_INS", 0, RECIPE_PER_LANE | RECIPE_ESTIMATE, 2),
          PRESET("LST_INS", EVENT_ACCESSES, 0),
          PRESET("LD_INS", EVENT_ACCESSES, 1), PRESET("SR_INS", EVENT_ACCESSES, 1),
          PRESET("L1_DCA", EVENT_ACCESSES, 2),
          PRESET("L1_DCM", EVENT_L1_MISSES, 0),
          PRESET("L2_DCM", EVENT_L2_MISSES, 0), PRESET("L2_TCM", EVENT_L2_MISSES, 1),
          PRESET("L3_TCM", EVENT_L3_MISSES, 0)),
      .caveat = "carm has no recipe for this CPU, and uses PAPI's presets, whose meaning varies; "
                "'carm doctor' checks them against known kernels" },
    /* Needs no PMU and gives no roofline: it is for measuring the backends' own cost. */
    { .family = "the kernel's software events", .pmus = RECIPE_PMUS("software"),
      .source = EVENTS_SOFTWARE,
      .events = RECIPE_EVENTS(
          RECIPE_ROW("perf::TASK-CLOCK", PERF_COUNT_SW_TASK_CLOCK, EVENT_OTHER, 1),
          RECIPE_ROW("perf::PAGE-FAULTS", PERF_COUNT_SW_PAGE_FAULTS, EVENT_OTHER, 1)) },
    { 0 },
};
/* clang-format on */
