/* Which cause comes first, where the evidence is mixed or weak. */
#include <string.h>

#include "common/analysis/advice.h"
#include "test/unit/unit.h"

#define CEILING(title, giga)                                                                       \
    {                                                                                              \
        .usual = { .name = (title), .rate = (giga)*1e9 }, .highest = {                             \
            .name = (title),                                                                       \
            .rate = (giga)*1e9                                                                     \
        }                                                                                          \
    }

static struct roof avx2 = {
    .isa = ISA_X86_AVX2,
    .type = TYPE_F64,
    .threads = 1,
    .compute = CEILING("FMA", 100),
    .memory = { CEILING("L1", 400), CEILING("L2", 200),
                CEILING("L3", 100), [LEVEL_DRAM] = CEILING("DRAM", 10) },
};

/* The names of the causes, in order. */
static const char *causes(struct verdict_input point, double utilization, struct balance balance)
{
    static char names[200];
    struct verdict verdict;
    struct advice advice;
    char *end = names;

    point.threads = 1;
    bool is_judged =
        verdict_judge(&(struct roofs){ &avx2, 1, NULL }, &point, &verdict) == VERDICT_GIVEN;
    advice_give(&(struct evidence){ .point = &point,
                                    .verdict = is_judged ? &verdict : NULL,
                                    .line_utilization = utilization,
                                    .balance = balance,
                                    .run_threads = 4,
                                    .own_threads = balance.threads },
                &advice);
    *end = '\0';
    for (size_t i = 0; i < advice.count; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), cause_texts[advice.findings[i].cause].name);
    return names;
}

#define POINT(gflop, gb, s, ...)                                                                   \
    ((struct verdict_input){ .flops = (gflop)*1e9, .bytes = (gb)*1e9, .seconds = (s), __VA_ARGS__ })
#define assert_causes(point, expected)                                                             \
    assert_string_equal(causes(point, NAN, (struct balance){ 0 }), expected)

TEST(the_level_that_takes_longest_is_the_cause_not_the_one_with_most_bytes)
{
    /* 90/400 s in L1, and 10/10 s in DRAM. */
    assert_causes(POINT(1, 100, 1.2, .level_bytes = { 90e9, [LEVEL_DRAM] = 10e9 }), "dram");
}

TEST(scalar_code_is_not_blamed_while_memory_limits)
{
    /* At a quarter of the width, FLOPs take 4/100 s and L1 4 * 10/400 s. */
    assert_causes(POINT(1, 10, 1.1, .level_bytes[LEVEL_DRAM] = 10e9, .mix[MIX_SCALAR] = 1), "dram");
    assert_causes(POINT(1, 10, 0.11, .level_bytes[LEVEL_L1] = 10e9, .mix[MIX_SCALAR] = 1),
                  "scalar");
    assert_causes(POINT(1, 10, 0.06, .level_bytes[LEVEL_L1] = 10e9, .mix[MIX_128] = 1),
                  "narrow_vectors");
}

TEST(without_residency_no_level_is_blamed)
{
    assert_causes(POINT(1, 10, 1.1), "unexplained");
    /* A tenth of L3's slope, but DRAM could explain it. */
    assert_causes(POINT(1, 10, 0.99), "unexplained");
    /* FMA is the lowest roof above it, but a third of the bytes from DRAM would explain it too. */
    assert_causes(POINT(20, 15, 0.5), "unexplained");
    assert_causes(POINT(20, 15, 0.22), "compute");
}

TEST(a_point_is_unexplained_only_where_no_roof_could_explain_the_time)
{
    assert_causes(POINT(1, 10, 5, .level_bytes[LEVEL_DRAM] = 10e9), "unexplained dram");
    assert_causes(POINT(1, 10, 1, .level_bytes[LEVEL_L3] = 10e9), "unexplained l3");
    assert_causes(POINT(1, 10, 1, .level_bytes[LEVEL_L3] = 10e9, .last_level_is_open = true),
                  "l3plus");
    assert_causes(POINT(1, 10, 1, .level_bytes[LEVEL_L3] = 10e9,
                        .mix = { [MIX_SCALAR] = 0.5, [MIX_256] = 0.5 }),
                  "unexplained l3 scalar");
}

TEST(a_point_above_its_roof_doubts_the_roof)
{
    assert_causes(POINT(100, 1, 0.5), "compute low_roof");
    assert_causes(POINT(1, 400, 0.5), "low_roof");
    assert_causes(POINT(100, 1, 0.95), "compute");
}

TEST(wasted_lines_are_blamed_only_if_they_outlast_the_arithmetic)
{
    const struct balance even = { 0 };

    /* Eight times 1 GB from L2 take 0.04 s. */
    assert_string_equal(causes(POINT(1, 1, 0.05, .level_bytes[LEVEL_L2] = 1e9), 0.125, even),
                        "strided");
    assert_string_equal(causes(POINT(100, 1, 1.1, .level_bytes[LEVEL_L2] = 1e9), 0.125, even),
                        "compute");
    assert_string_equal(causes(POINT(0.1, 1, 0.006, .level_bytes[LEVEL_L2] = 1e9), 1, even), "l2");
}

TEST(uneven_times_are_imbalance_unless_the_flops_are_even)
{
    const struct verdict_input unjudged = POINT(NAN, NAN, 1);

    assert_string_equal(causes(unjudged, NAN, (struct balance){ 4, 0.5, 0 }), "imbalance");
    assert_string_equal(causes(unjudged, NAN, (struct balance){ 4, NAN, 0.5 }), "imbalance");
    assert_string_equal(causes(unjudged, NAN, (struct balance){ 4, 0, 0.5 }), "uneven_speed");
    assert_string_equal(causes(unjudged, NAN, (struct balance){ 4, 0.1, 0.1 }), "");
    assert_string_equal(causes(unjudged, NAN, (struct balance){ 1, NAN, NAN }), "serial");
}

/* Of the first finding, in a run of eight threads; 1 if there is none. */
static double gain_on(double cpus, struct balance balance)
{
    struct advice advice;

    advice_give(&(struct evidence){ .point = &POINT(NAN, NAN, 1),
                                    .balance = balance,
                                    .run_threads = 8,
                                    .run_cpus = cpus,
                                    .own_threads = balance.threads },
                &advice);
    return advice.count ? advice.findings->speedup : 1;
}

TEST(sharing_work_gains_only_what_the_cpus_allow)
{
    const struct balance serial = { 1, NAN, NAN }, one_does_half = { 8, 3, NAN };

    assert_near(gain_on(16, serial), 8);
    assert_near(gain_on(2, serial), 2);
    assert_near(gain_on(1, serial), 1);
    assert_near(gain_on(8, one_does_half), 4);
    assert_near(gain_on(4, one_does_half), 2);
    assert_near(gain_on(2, one_does_half), 1);
}

/* Scalar code whose bytes take 0.1 s from DRAM, in 1 s of which `seconds` were that part. */
static struct verdict_input with_part(enum time_part part, double seconds)
{
    struct verdict_input point = POINT(0.1, 1, 1, .level_bytes[LEVEL_DRAM] = 1e9,
                                       .mix[MIX_SCALAR] = 1, .threads = 1, .runtime_s = 1);

    point.time_parts[part] = seconds;
    return point;
}

static struct verdict judge(struct verdict_input point, enum verdict_status expected)
{
    struct verdict verdict;

    assert_int_equal(verdict_judge(&(struct roofs){ &avx2, 1, NULL }, &point, &verdict), expected);
    return verdict;
}

TEST(time_that_was_mostly_not_work_is_the_limit_and_the_only_finding)
{
    struct verdict verdict = judge(with_part(TIME_WAITING, 0.8), VERDICT_GIVEN);

    assert_string_equal(verdict.limit, "waiting");
    assert_string_equal(verdict.remark, "");
    assert_near(verdict.headroom, 1 / (0.8 + 0.1));
    assert_causes(with_part(TIME_WAITING, 0.8), "waiting");
    assert_causes(with_part(TIME_KERNEL, 0.6), "kernel");
    assert_causes(with_part(TIME_OFF_CPU, 1), "off_cpu");
    assert_near(judge(with_part(TIME_OFF_CPU, 1), VERDICT_GIVEN).headroom, 1.0);
}

TEST(that_needs_neither_counts_nor_roofs)
{
    struct verdict_input point = with_part(TIME_OFF_CPU, 0.3);

    point.flops = NAN;
    point.time_parts[TIME_KERNEL] = 0.25;
    point.time_parts[TIME_WAITING] = NAN;
    assert_string_equal(judge(point, VERDICT_NO_NUMBERS).limit, "off the CPU");
    assert_causes(point, "off_cpu");
}

TEST(a_headroom_removes_only_time_that_was_work)
{
    struct verdict verdict = judge(with_part(TIME_KERNEL, 0.4), VERDICT_GIVEN);

    assert_string_equal(verdict.limit, "DRAM");
    assert_near(verdict.headroom, 1 / (0.4 + 0.1));
    assert_near(verdict_saving(&verdict, 1), 0.6 - 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_level_that_takes_longest_is_the_cause_not_the_one_with_most_bytes),
        cmocka_unit_test(scalar_code_is_not_blamed_while_memory_limits),
        cmocka_unit_test(without_residency_no_level_is_blamed),
        cmocka_unit_test(a_point_is_unexplained_only_where_no_roof_could_explain_the_time),
        cmocka_unit_test(a_point_above_its_roof_doubts_the_roof),
        cmocka_unit_test(wasted_lines_are_blamed_only_if_they_outlast_the_arithmetic),
        cmocka_unit_test(uneven_times_are_imbalance_unless_the_flops_are_even),
        cmocka_unit_test(sharing_work_gains_only_what_the_cpus_allow),
        cmocka_unit_test(time_that_was_mostly_not_work_is_the_limit_and_the_only_finding),
        cmocka_unit_test(that_needs_neither_counts_nor_roofs),
        cmocka_unit_test(a_headroom_removes_only_time_that_was_work),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
