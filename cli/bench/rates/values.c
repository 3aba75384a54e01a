#include "cli/bench/rates/values.h"

#include <stdio.h>
#include <sys/param.h>

#include "cli/bench/measure/timing.h"

/* Two timings of the same code may differ by this share, so a smaller difference is none. */
#define SAME_TIME 0.05
/* A neighbour on the same core takes up to half of it, and one visit may be alone in escaping that.
 */
#define DOUBTFUL_SPREAD 0.5
/* A rate that must not be slower than another is doubted at this many times it. */
#define CLEARLY_SLOWER 1.3

double probe_seconds(const struct probe *probe)
{
    const struct timing *timing = &probe->timing;
    size_t visit = probe->takes_median ? MIN(timing->visits, KEPT_VISITS) / 2 : 0;

    return timing->pass_s[visit] / probe->operations;
}

bool probe_doubt(const struct probe *probe, char doubt[DOUBT_SIZE])
{
    return timing_doubt(&probe->timing, probe->takes_median ? INFINITY : DOUBTFUL_SPREAD, doubt);
}

static void take_probe(const struct probe *probe, struct machine_rates *rates)
{
    struct machine_rate *rate = machine_rate_at(rates, probe->rate);
    double seconds = probe_seconds(probe);

    if (probe->is_baseline) {
        rate->value = rate->value > (1 + SAME_TIME) * seconds ? rate->value - seconds : 0;
    } else {
        *rate = (struct machine_rate){ .value = seconds };
        if (probe->pattern && probe->pattern->other_cycles)
            rate->value -= probe->pattern->other_cycles * rates->cycle.value;
    }
    /* A busy sibling thread delays adds much more than it does multiplies. */
    if (probe->pattern && probe->pattern->least_cycles)
        rates->cycle.value = fmin(rates->cycle.value, seconds / probe->pattern->least_cycles);
    if (!*rate->doubt)
        probe_doubt(probe, rate->doubt);
}

/* A disturbance only adds time, so of two that contradict each other the slower is wrong. */
static void expect_no_slower(struct machine_rates *rates, size_t index, size_t other, double factor)
{
    struct machine_rate *rate = machine_rate_at(rates, index);

    if (!*rate->doubt &&
        rate->value > CLEARLY_SLOWER * factor * machine_rate_at(rates, other)->value)
        snprintf(rate->doubt, sizeof(rate->doubt), "it is too slow beside %s",
                 machine_rate_name(other).text);
}

#define EXPECT_NO_SLOWER(rates, member, other, factor)                                             \
    expect_no_slower(rates, MACHINE_RATE_INDEX(member), MACHINE_RATE_INDEX(other), factor)

static void compare_levels(struct machine_rates *rates)
{
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        EXPECT_NO_SLOWER(rates, levels[level].random_load, levels[level].load_latency, 1);
        /* Neighbours can empty a shared cache faster than a chase comes round. */
        if (level != LEVEL_DRAM)
            EXPECT_NO_SLOWER(rates, levels[level].load_latency, levels[LEVEL_DRAM].load_latency,
                             0.35);
        for (size_t outer = level + 1; outer < LEVEL_COUNT; outer++) {
            EXPECT_NO_SLOWER(rates, levels[level].load_latency, levels[outer].load_latency, 1);
            EXPECT_NO_SLOWER(rates, levels[level].random_load, levels[outer].random_load, 1);
            EXPECT_NO_SLOWER(rates, levels[level].line_read, levels[outer].line_read, 1);
        }
    }
}

/* An instruction takes no longer than a wider one, nor than in a chain. */
static void compare_instructions(struct machine_rates *rates)
{
    for (size_t width = RATE_128; width < RATE_WIDTH_COUNT; width++) {
        EXPECT_NO_SLOWER(rates, fp_add[width - 1], fp_add[width], 1);
        EXPECT_NO_SLOWER(rates, fp_multiply[width - 1], fp_multiply[width], 1);
        EXPECT_NO_SLOWER(rates, fma[width - 1], fma[width], 1);
        EXPECT_NO_SLOWER(rates, load[width - 1], load[width], 1);
    }
    for (size_t bits = 0; bits < RATE_PRECISION_COUNT; bits++) {
        EXPECT_NO_SLOWER(rates, divide[bits][RATE_SCALAR], latency.divide[bits], 1);
        EXPECT_NO_SLOWER(rates, square_root[bits][RATE_SCALAR], latency.square_root[bits], 1);
    }
    EXPECT_NO_SLOWER(rates, integer_op, cycle, 1);
}

void rates_from_probes(const struct probes *probes, struct machine_rates *rates)
{
    FOR_EACH_PROBE (probe, probes) {
        bool has_minuend = !probe->is_baseline || probe[-1].timing.visits;

        if (probe->timing.visits && has_minuend)
            take_probe(probe, rates);
    }
    compare_levels(rates);
    compare_instructions(rates);
}
