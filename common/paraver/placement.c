#include "common/paraver/placement.h"

#include <sys/param.h>

#include "common/base/array.h"

static struct prv_legend_entry roof_entries[] = {
    { 1, 1, "L1", 0x00ff00 },
    { 2, 2, "L2", 0x0000ff },
    { 3, 3, "L3", 0xffa500 },
    { 4, 4, "DRAM", 0xff0000 },
    { 5, 5, "No Floating Point Operations Found", 0x4b0082 },
    { 6, 6, "Above L1", 0xffc0cb },
};

static struct prv_legend_entry region_entries[] = {
    { 1, 1, "Memory Bound", 0x0000ff },
    { 2, 2, "Mixed", 0x800080 },
    { 3, 3, "Compute Bound", 0xff0000 },
};

const struct prv_legend prv_roof_legend = { roof_entries, ARRAY_LENGTH(roof_entries) };
const struct prv_legend prv_region_legend = { region_entries, ARRAY_LENGTH(region_entries) };

struct prv_roofline prv_roofline_of(const struct roof *roof, bool per_thread)
{
    static const enum roof_level levels[] = { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_DRAM };
    double divisor = per_thread ? 1e9 * roof->threads : 1e9;
    struct prv_roofline roofline = { .peak_gflops = roof->compute.usual.rate / divisor };

    for (size_t level = 0; level < PRV_LEVEL_COUNT; level++)
        roofline.gb_per_s[level] = roof->memory[levels[level]].usual.rate / divisor;
    return roofline;
}

static double attainable_gflops(const struct prv_roofline *roofline, enum prv_level level,
                                const struct prv_burst *burst)
{
    return MIN(roofline->gb_per_s[level] * prv_burst_intensity(burst), roofline->peak_gflops);
}

unsigned prv_roof_code(const struct prv_roofline *roofline, const struct prv_burst *burst)
{
    if (!prv_burst_is_placed(burst))
        return PRV_UNPLACED;
    for (unsigned code = PRV_LEVEL_COUNT; code > 0; code--) {
        if (prv_burst_gflops(burst) < attainable_gflops(roofline, code - 1, burst))
            return code;
    }
    return PRV_ABOVE_L1;
}

unsigned prv_region_code(const struct prv_roofline *roofline, const struct prv_burst *burst)
{
    if ((burst->flops > 0 && isnan(burst->bytes)) || (burst->bytes > 0 && isnan(burst->flops)))
        return PRV_UNPLACED;
    /* carm-roofline gives a burst without FLOPs an intensity of 0, and its windows must match. */
    double intensity = prv_burst_is_placed(burst) ? prv_burst_intensity(burst) : 0;
    if (intensity < roofline->peak_gflops / roofline->gb_per_s[PRV_L1])
        return PRV_MEMORY_BOUND;
    return intensity > roofline->peak_gflops / roofline->gb_per_s[PRV_DRAM] ? PRV_COMPUTE_BOUND
                                                                            : PRV_MIXED;
}

double prv_proximity(const struct prv_roofline *roofline, enum prv_level level,
                     const struct prv_burst *burst)
{
    if (!prv_burst_is_placed(burst))
        return 0;
    return MIN(prv_burst_gflops(burst) / attainable_gflops(roofline, level, burst), 1);
}
