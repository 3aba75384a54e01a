/* Which measurements the benchmark doubts, from made-up visits. */
#include <string.h>

#include "cli/bench/machine/topology.h"
#include "cli/bench/measure/judge.h"
#include "cli/bench/measure/timing.h"
#include "common/base/array.h"
#include "test/unit/unit.h"

#define CLOCK_HZ 3.5e9
#define JUDGE(list) judge_measurements(&(struct measurements){ list, ARRAY_LENGTH(list) })

/* A round of so many visits, of 4 ms each. */
static void add_round(struct measurement *measurement, unsigned visits, double giga_rate,
                      double lost_share)
{
    const struct visit visit = {
        .trial_s = (double)measurement_work(measurement) * measurement->threads / (giga_rate * 1e9),
        .spent_s = 4e-3,
        .lost_s = 4e-3 * lost_share,
        .clock_hz = CLOCK_HZ,
    };

    measurement->timing.passes = 1;
    timing_reopen(&measurement->timing);
    while (!measurement->timing.finished)
        timing_add_visit(&measurement->timing, visit,
                         (struct timing_limits){ 0, (visits + 0.5) * visit.spent_s });
}

static struct measurement untimed(enum isa isa, enum data_type type, uint32_t threads)
{
    static size_t functions;
    int bytes = isa_vector_bytes(isa);

    return (struct measurement){ .kernel = { .isa = isa, .type = type },
                                 .operand_bytes = bytes ? (uint32_t)bytes : data_type_bytes(type),
                                 .function = ++functions,
                                 .threads = threads,
                                 .blocks = 1000 };
}

static struct measurement untimed_fma(enum isa isa, enum data_type type, uint32_t threads)
{
    struct measurement measurement = untimed(isa, type, threads);

    measurement.kernel.operation = OP_FMA;
    kernel_shape_arithmetic(&measurement.kernel);
    return measurement;
}

static struct measurement peak(enum isa isa, enum data_type type, uint32_t threads, double gflops)
{
    struct measurement measurement = untimed_fma(isa, type, threads);

    add_round(&measurement, 8, gflops, 0);
    return measurement;
}

static struct measurement level(enum isa isa, enum roof_level in, uint32_t threads, double gbps)
{
    struct measurement measurement = untimed(isa, TYPE_F64, threads);

    measurement.level = in;
    measurement.kernel.pattern = (struct access_pattern){ .loads = 2, .stores = 1 };
    kernel_shape_memory(&measurement.kernel);
    add_round(&measurement, 8, gbps, 0);
    return measurement;
}

/* Zen 4 has the same peak in both widths, and less L1 bandwidth in the wider. */
TEST(the_results_of_a_real_cpu_are_sound)
{
    struct measurement all[] = {
        peak(ISA_X86_AVX512, TYPE_F32, 1, 112),  peak(ISA_X86_AVX512, TYPE_F64, 1, 56),
        peak(ISA_X86_AVX2, TYPE_F64, 1, 55),     peak(ISA_X86, TYPE_F32, 1, 14),
        peak(ISA_X86, TYPE_F64, 1, 14),          peak(ISA_X86_AVX512, TYPE_F64, 2, 109),
        level(ISA_X86_AVX512, LEVEL_L1, 1, 236), level(ISA_X86_AVX2, LEVEL_L1, 1, 315),
        level(ISA_X86_AVX2, LEVEL_L2, 1, 103),   level(ISA_X86_AVX2, LEVEL_L3, 1, 105),
        level(ISA_X86_AVX2, LEVEL_DRAM, 1, 32),  level(ISA_X86_AVX2, LEVEL_DRAM, 2, 30),
    };

    JUDGE(all);
    for (size_t i = 0; i < ARRAY_LENGTH(all); i++)
        assert_string_equal(all[i].doubt, "");
    assert_false(all[0].is_suspect);
    assert_true(all[6].is_suspect);
}

TEST(where_most_measurements_lost_their_cpu_one_that_did_not_is_doubtful_too)
{
    struct measurement all[] = { level(ISA_X86_AVX2, LEVEL_L1, 1, 200),
                                 untimed_fma(ISA_X86_AVX2, TYPE_F64, 1),
                                 untimed_fma(ISA_X86, TYPE_F64, 1) };

    add_round(&all[1], 8, 55, 0.7);
    add_round(&all[2], 8, 14, 0.7);
    JUDGE(all);
    assert_non_null(strstr(all[0].doubt, "other work"));
    add_round(&all[2], 8, 14, 0);
    JUDGE(all);
    assert_string_equal(all[0].doubt, "");
}

TEST(a_single_visit_is_too_few_and_three_long_ones_are_enough)
{
    struct measurement all[] = { untimed_fma(ISA_X86, TYPE_F64, 1) };

    add_round(all, 1, 14, 0);
    JUDGE(all);
    assert_string_equal(all->doubt, "it was timed only 1 time");
    add_round(all, 2, 14, 0);
    JUDGE(all);
    assert_string_equal(all->doubt, "it was timed only 3 times");
    all->timing.spent_s = 1.5;
    JUDGE(all);
    assert_string_equal(all->doubt, "");
}

TEST(lost_time_is_a_doubt_until_one_round_is_undisturbed)
{
    struct measurement all[] = { untimed_fma(ISA_X86, TYPE_F64, 1) };

    add_round(all, 8, 4, 0.75);
    JUDGE(all);
    assert_string_equal(all->doubt, "the benchmark was off its CPU for 75% of the time");
    assert_true(all->is_suspect);
    add_round(all, 8, 14, 0.01);
    add_round(all, 8, 7, 0.5);
    JUDGE(all);
    assert_string_equal(all->doubt, "");
    assert_false(all->is_suspect);
    assert_near(measurement_rate(all), 14e9);
}

TEST(a_lone_best_visit_is_a_suspect_and_only_far_above_the_rest_a_doubt)
{
    struct measurement all[] = { level(ISA_X86, LEVEL_DRAM, 1, 20) };

    add_round(all, 1, 25, 0);
    JUDGE(all);
    assert_true(all->is_suspect && !*all->doubt);
    add_round(all, 1, 50, 0);
    JUDGE(all);
    assert_string_equal(all->doubt, "its best timings differ by 60%");
}

TEST(a_rate_must_be_one_that_a_core_can_have)
{
    struct measurement slow[] = { peak(ISA_X86, TYPE_F64, 1, 0.0035) };
    struct measurement fast[] = { peak(ISA_X86, TYPE_F64, 1, 140) };

    JUDGE(slow);
    JUDGE(fast);
    assert_string_equal(slow->doubt, "no core does as little as 0.001 FLOPs in a cycle");
    assert_string_equal(fast->doubt, "no core runs 20 instructions in a cycle");
}

static void expect_first_doubted(struct measurement first, struct measurement second,
                                 const char *doubt)
{
    struct measurement both[] = { first, second };

    JUDGE(both);
    assert_string_equal(both[0].doubt, doubt);
    assert_string_equal(both[1].doubt, "");
}

TEST(of_two_that_contradict_each_other_the_slower_is_doubted)
{
    expect_first_doubted(peak(ISA_X86_AVX512, TYPE_F64, 1, 30), peak(ISA_X86_AVX2, TYPE_F64, 1, 50),
                         "it is 40% slower than the narrower x86_avx2");
    expect_first_doubted(level(ISA_X86_AVX512, LEVEL_L1, 1, 66),
                         level(ISA_X86_AVX512, LEVEL_L2, 1, 110), "it is 40% slower than L2");
    expect_first_doubted(level(ISA_X86, LEVEL_DRAM, 4, 15), level(ISA_X86, LEVEL_DRAM, 1, 30),
                         "it is 50% slower than 1 thread");
    expect_first_doubted(peak(ISA_X86_AVX2, TYPE_F64, 1, 30), peak(ISA_X86_AVX2, TYPE_F64, 2, 100),
                         "it is 40% slower than its share of 2 threads");
    expect_first_doubted(peak(ISA_X86_AVX2, TYPE_F32, 1, 50), peak(ISA_X86_AVX2, TYPE_F64, 1, 50),
                         "it is 50% slower than the same instructions on f64");
}

TEST(cores_that_may_be_threads_of_one_are_timed_again_but_not_doubted)
{
    struct measurement all[] = { peak(ISA_X86_AVX2, TYPE_F64, 2, 51),
                                 peak(ISA_X86_AVX2, TYPE_F64, 1, 50) };

    JUDGE(all);
    assert_true(all[0].is_suspect && !*all[0].doubt);
}

TEST(the_same_code_under_another_name_shares_the_doubt)
{
    struct measurement all[] = { level(ISA_X86_AVX2, LEVEL_L1, 1, 50),
                                 level(ISA_X86_AVX2, LEVEL_L2, 1, 100),
                                 level(ISA_X86_AVX, LEVEL_L1, 1, 50),
                                 untimed_fma(ISA_X86, TYPE_F64, 1) };

    all[2].function = all[0].function;
    JUDGE(all);
    assert_string_equal(all[2].doubt, "it is 50% slower than L2");
    assert_true(all[2].is_suspect);
}

TEST(the_clocks_error_is_the_range_of_its_highest_readings)
{
    struct timing timing = { .passes = 1 };
    const double ghz[] = { 4.9, 1, 4, 5, 4.8, 2, 4.5, 3 };

    for (size_t i = 0; i < ARRAY_LENGTH(ghz); i++)
        timing_add_visit(&timing, (struct visit){ 1, 1, 0, ghz[i] * 1e9 },
                         (struct timing_limits){ 1, 99 });
    /* The best two are a quarter, which ends at the third: 4.8 GHz is 4% under 5. */
    assert_near(timing_clock_error(&timing), 0.04);
}

TEST(a_quota_limits_the_cores_that_are_used_by_default)
{
    static const uint32_t millicpus[] = { 0, 500, 2500, 64000 }, cores[] = { 8, 1, 2, 8 };
    struct topology topology = { .cpu_count = 16, .core_count = 8 };

    for (size_t i = 0; i < ARRAY_LENGTH(millicpus); i++) {
        topology_apply_quota(&topology, millicpus[i]);
        assert_int_equal(topology.usable_cores, cores[i]);
    }
    assert_int_equal(topology_cores_used(&topology, 9), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_results_of_a_real_cpu_are_sound),
        cmocka_unit_test(where_most_measurements_lost_their_cpu_one_that_did_not_is_doubtful_too),
        cmocka_unit_test(a_single_visit_is_too_few_and_three_long_ones_are_enough),
        cmocka_unit_test(lost_time_is_a_doubt_until_one_round_is_undisturbed),
        cmocka_unit_test(a_lone_best_visit_is_a_suspect_and_only_far_above_the_rest_a_doubt),
        cmocka_unit_test(a_rate_must_be_one_that_a_core_can_have),
        cmocka_unit_test(of_two_that_contradict_each_other_the_slower_is_doubted),
        cmocka_unit_test(cores_that_may_be_threads_of_one_are_timed_again_but_not_doubted),
        cmocka_unit_test(the_same_code_under_another_name_shares_the_doubt),
        cmocka_unit_test(the_clocks_error_is_the_range_of_its_highest_readings),
        cmocka_unit_test(a_quota_limits_the_cores_that_are_used_by_default),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
