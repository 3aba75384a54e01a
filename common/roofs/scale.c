#include "common/roofs/scale.h"

#include <math.h>

static bool is_comparable(const struct roof *other, const struct roof *roof, enum roof_level level)
{
    return other == roof ||
           (other->isa == roof->isa && other->type == roof->type &&
            other->memory[level].usual.rate > 0 && !other->memory[level].usual.is_doubtful &&
            access_pattern_equal(other->memory[level].usual.pattern,
                                 roof->memory[level].usual.pattern));
}

/* A shared bandwidth rises with the cores until it saturates. So it is at most that of fewer cores
 * in proportion, and at most that of more cores. */
static void scale_shared_level(const struct roofs *roofs, const struct roof *roof,
                               enum roof_level level, double cores, struct roof_scale *scale)
{
    const struct roof *fewer = NULL, *more = NULL;

    for (const struct roof *other = roofs->items; other < roofs->items + roofs->count; other++) {
        if (!is_comparable(other, roof, level))
            continue;
        if (roof_cores(other) <= cores && (!fewer || roof_cores(other) > roof_cores(fewer)))
            fewer = other;
        if (roof_cores(other) >= cores && (!more || roof_cores(other) < roof_cores(more)))
            more = other;
    }
    double rate = fewer ? fewer->memory[level].usual.rate * cores / roof_cores(fewer) : INFINITY;
    if (more) {
        rate = fmin(rate, more->memory[level].usual.rate);
    } else if (fewer && fewer->is_shared[level]) {
        rate = fewer->memory[level].usual.rate;
        scale->is_unmeasured[level] = true;
    }
    scale->memory[level] = rate / roof->memory[level].usual.rate;
}

struct roof_scale roof_scale_to(const struct roofs *roofs, const struct roof *roof, double cpus,
                                double cores)
{
    /* A roof that does not say may have been measured on the same SMT siblings. */
    if (roof->cores == 0 && roof->threads == cpus && roof->threads > 2)
        cores = cpus;
    struct roof_scale scale = { .compute = cores / roof_cores(roof) };
    /* Under a quota of less than one CPU, every level is used for that part of the time. */
    double whole_cores = fmax(cores, 1);

    for (enum roof_level level = 0; level < LEVEL_COUNT; level++) {
        bool is_private = level < LEVEL_L3 && !roof->is_shared[level];

        scale.memory[level] = scale.compute;
        if (is_private || whole_cores == roof_cores(roof) || roof->memory[level].usual.rate == 0)
            continue;
        scale_shared_level(roofs, roof, level, whole_cores, &scale);
        scale.memory[level] *= cores / whole_cores;
    }
    return scale;
}
