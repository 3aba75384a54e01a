/* Ceilings are compared by the time that the point's work would take at their rate, which also
 * serves a point without FLOPs or without bytes. */
#include "common/model/verdict.h"

#include <math.h>
#include <stdio.h>

struct limit {
    const struct ceiling *ceiling; /* NULL if there is none yet */
    double seconds;
};

/* Of two limits, the lowest that is not below the point; failing that, the highest. */
static struct limit nearer(struct limit a, struct limit b, double seconds)
{
    if (!a.ceiling || !b.ceiling)
        return a.ceiling ? a : b;
    if (a.seconds <= seconds && b.seconds <= seconds)
        return a.seconds >= b.seconds ? a : b;
    return a.seconds <= b.seconds ? a : b;
}

static struct limit limit_of(const struct ceilings *ceilings, double work, double seconds)
{
    if (ceilings->usual.rate == 0)
        return (struct limit){ 0 };
    return nearer((struct limit){ &ceilings->usual, work / ceilings->usual.rate },
                  (struct limit){ &ceilings->highest, work / ceilings->highest.rate }, seconds);
}

static struct limit lowest_level_above(const struct roof *roof, double bytes, double seconds)
{
    struct limit lowest = { 0 };

    for (size_t level = 0; level < LEVEL_COUNT; level++)
        lowest = nearer(lowest, limit_of(&roof->memory[level], bytes, seconds), seconds);
    return lowest;
}

/* No limit without residency, or when a level that served bytes has no roof. */
static struct limit slowest_level(const struct roof *roof, const double *level_bytes,
                                  double seconds)
{
    struct limit slowest = { 0 };

    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        if (!(level_bytes[level] > 0))
            continue;
        struct limit limit = limit_of(&roof->memory[level], level_bytes[level], seconds);
        if (!limit.ceiling)
            return limit;
        if (limit.seconds > slowest.seconds)
            slowest = limit;
    }
    return slowest;
}

static bool has_numbers(const struct verdict_input *point)
{
    return isfinite(point->flops + point->bytes + point->seconds) && point->flops >= 0 &&
           point->bytes >= 0 && point->flops + point->bytes > 0 && point->seconds > 0 &&
           point->threads > 0;
}

enum verdict_status verdict_judge(const struct roofs *roofs, const struct verdict_input *point,
                                  struct verdict *verdict)
{
    bool is_single = point->precision_bits > 0 && point->precision_bits <= 32;

    *verdict = (struct verdict){ .type = is_single ? TYPE_F32 : TYPE_F64 };
    if (!has_numbers(point))
        return VERDICT_NO_NUMBERS;
    const struct roof *roof = roofs_nearest(roofs, verdict->type, point->threads);
    if (!roof)
        return VERDICT_NO_ROOF;

    /* The time that the roof's threads would take at the point's rate per thread. */
    double seconds = point->seconds * point->threads / roof->threads;
    struct limit compute = limit_of(&roof->compute, point->flops, seconds);
    struct limit memory = slowest_level(roof, point->level_bytes, seconds);
    /* Bytes of an open level may have come from a slower one, whatever seems to limit. */
    bool is_bound = !memory.ceiling || point->last_level_is_open;
    if (!memory.ceiling)
        memory = lowest_level_above(roof, point->bytes, seconds);
    struct limit limit = compute.seconds > memory.seconds ? compute : memory;
    if (!limit.ceiling)
        return VERDICT_NO_ROOF;

    verdict->headroom = seconds / limit.seconds;
    const char *wording = is_bound ? "at most " : "";
    snprintf(verdict->limit, sizeof(verdict->limit), "%s%s",
             verdict->headroom < 1 ? "above " : wording, limit.ceiling->name);
    verdict->isa = roof->isa;
    verdict->roof_threads = roof->threads;
    verdict->scaled = roof->threads != point->threads;
    return VERDICT_GIVEN;
}
