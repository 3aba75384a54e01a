/* Stored measurements become roofs, and roofs give verdicts. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/analysis/verdict.h"
#include "common/base/text.h"
#include "common/store/stored_benchmarks.h"
#include "test/unit/unit.h"

#define KEY(isa, threads) "\"isa\":\"" isa "\",\"data_type\":\"f64\",\"num_threads\":" #threads
#define ONE KEY("x86_avx2", 1)
#define PEAK(type, key, operation, rate)                                                           \
    "{\"type\":\"" type "\"," key ",\"operation\":\"" operation "\",\"performance_gops\":" #rate "}"
#define LEVEL(type, key, level, ratio, rate)                                                       \
    "{\"type\":\"" type "\"," key ",\"cache_level\":\"" level "\",\"load_store_ratio\":\"" ratio   \
    "\",\"bandwidth_gbps\":" #rate "}"
#define FMA(key, rate) PEAK("arithmetic", key, "fma", rate)
#define MEMORY(key, level, rate) LEVEL("memory", key, level, "2:1", rate)

static const char *const machine[] = {
    FMA(ONE, 40),
    PEAK("arithmetic", ONE, "add", 20),
    PEAK("arithmetic_combined", ONE, "fma_add", 60),
    MEMORY(ONE, "L1", 200),
    MEMORY(ONE, "L2", 100),
    MEMORY(ONE, "L3", 50),
    MEMORY(ONE, "DRAM", 10),
    LEVEL("memory_in_place", ONE, "DRAM", "2:1", 16),
    FMA(KEY("x86", 1), 10),
    MEMORY(KEY("x86", 1), "L1", 50),
    FMA(KEY("x86_avx2", 5), 200),
    MEMORY(KEY("x86_avx2", 5), "DRAM", 20),
    NULL,
};

static struct roofs roofs;

/* Returns how many warnings there were. The first names the bad lines. */
static size_t load_folder(const char *folder, size_t *bad_lines)
{
    struct stored_benchmarks benchmarks;
    struct warnings warnings = { 0 };

    roofs_free(&roofs);
    assert_int_equal(stored_benchmarks_load(folder, &benchmarks, &warnings), 0);
    assert_int_equal(stored_benchmarks_roofs(&benchmarks, NULL, &roofs), 0);
    size_t count = warnings.count;
    *bad_lines = count ? strtoul(warnings.items[0] + strlen("skipped "), NULL, 10) : 0;
    warnings_free(&warnings);
    stored_benchmarks_clear(&benchmarks);
    return count;
}

/* Returns the number of bad lines. */
static size_t load(const char *const *lines, const char *line_end)
{
    char folder[] = "/tmp/carm-test-XXXXXX";
    size_t bad_lines;

    assert_non_null(mkdtemp(folder));
    char *path = text_format("%s/benchmarks.jsonl", folder), *text = text_join(lines, line_end);
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
    load_folder(folder, &bad_lines);
    unlink(path);
    rmdir(folder);
    free(path);
    free(text);
    return bad_lines;
}

#define LOAD(...) load((const char *const[]){ __VA_ARGS__, NULL }, "\n")

/* Work is in units of 1e9, over one second. */
static struct verdict_input point(double flops, double bytes, uint32_t threads)
{
    return (struct verdict_input){
        .flops = flops * 1e9, .bytes = bytes * 1e9, .seconds = 1, .threads = threads
    };
}

static struct verdict expect(struct verdict_input input, const char *limit, double headroom)
{
    struct verdict verdict;

    load(machine, "\n");
    assert_int_equal(verdict_judge(&roofs, &input, &verdict), VERDICT_GIVEN);
    assert_string_equal(verdict.limit, limit);
    assert_near(verdict.headroom, headroom);
    return verdict;
}

TEST(any_line_ending_gives_the_same_roofs)
{
    const char *const endings[] = { "\n", "\r\n", "\r", " \n\n\t\n", "\n\xef\xbb\xbf" };

    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(load(machine, endings[i]), 0);
        assert_int_equal(roofs.count, 3);
        assert_near(roofs_nearest(&roofs, TYPE_F64, 1)->memory[LEVEL_L3].usual.rate, 50e9);
    }
}

TEST(bad_lines_are_counted_and_the_rest_is_kept)
{
    assert_int_equal(LOAD("\xef\xbb\xbf" FMA(ONE ",\"new\":[NaN,null]", 40), MEMORY(ONE, "L1", 200),
                          MEMORY(ONE, "L2", NaN), MEMORY(ONE, "L2", null), MEMORY(ONE, "L2", 0),
                          MEMORY(ONE, "L2", Infinity), MEMORY(KEY("x86_avx2", 1.5), "L2", 9),
                          MEMORY(ONE, "L2", 9) "x", "{\"type\":\"memo", "[1]", "{}",
                          "{\"type\":\"of a later version\"}"),
                     9);
    assert_int_equal(roofs.count, 1);
    assert_near(roofs.items[0].compute.usual.rate, 40e9);
    assert_true(roofs.items[0].memory[LEVEL_L2].usual.rate == 0);
}

TEST(the_newest_record_wins_and_sweeps_do_not_count)
{
    LOAD(FMA(ONE, 40), MEMORY(ONE ",\"timestamp\":\"2026-01-01\"", "L1", 300),
         MEMORY(ONE ",\"timestamp\":\"2026-01-02\"", "L1", 200),
         MEMORY(ONE ",\"timestamp\":\"2026-01-02\"", "L1", 250),
         MEMORY(ONE ",\"timestamp\":\"2026-01-03\",\"memory_level_name\":\"sweep00\"", "L1", 400));
    assert_near(roofs.items[0].memory[LEVEL_L1].highest.rate, 200e9);
}

TEST(a_roof_needs_a_peak_and_a_bandwidth_of_any_ratio)
{
    LOAD(FMA(ONE, 40), MEMORY(KEY("x86_avx2", 2), "L1", 200));
    assert_int_equal(roofs.count, 0);
    LOAD(FMA(KEY("x86_scalar", 1), 40), LEVEL("memory", KEY("x86", 1), "L1", "1:0", 170));
    assert_string_equal(roofs.items[0].memory[LEVEL_L1].usual.name, "L1 1:0");
}

TEST(a_missing_file_is_no_error_but_an_unreadable_one_is)
{
    char folder[] = "/tmp/carm-test-XXXXXX";
    size_t bad_lines;

    assert_non_null(mkdtemp(folder));
    assert_int_equal(load_folder(folder, &bad_lines), 0);
    assert_int_equal(roofs.count, 0);
    char *path = text_format("%s/benchmarks.jsonl", folder);
    assert_int_equal(mkdir(path, 0700), 0);
    assert_int_equal(load_folder(folder, &bad_lines), 1);
    rmdir(path);
    rmdir(folder);
    free(path);
}

#define AT(hertz, day) ONE ",\"actual_frequency_hz\":" #hertz ",\"timestamp\":\"2026-01-0" #day "\""

TEST(the_newest_whole_roof_counts_and_frequencies_mix_only_without_one)
{
    LOAD(FMA(AT(3e9, 1), 60), MEMORY(AT(3e9, 1), "L1", 300), MEMORY(AT(3e9, 1), "L2", 150),
         FMA(AT(2e9, 2), 40), MEMORY(AT(2e9, 2), "L1", 200), FMA(AT(1e9, 3), 20));
    assert_int_equal(roofs.count, 1);
    assert_near(roofs.items[0].compute.usual.rate, 40e9);
    assert_near(roofs.items[0].memory[LEVEL_L1].usual.rate, 200e9);
    assert_true(roofs.items[0].memory[LEVEL_L2].usual.rate == 0);
    LOAD(FMA(AT(3e9, 1), 60), MEMORY(AT(2e9, 2), "L1", 200));
    assert_int_equal(roofs.count, 1);
    assert_true(roofs.items[0].frequency_hz == 0);
}

TEST(without_residency_the_lowest_roof_above_is_a_bound)
{
    assert_int_equal(expect(point(1, 8, 1), "at most DRAM", 1.25).isa, ISA_X86_AVX2);
    expect(point(1, 12.8, 1), "at most DRAM in place", 1.25);
    expect(point(1, 80, 1), "at most L2", 1.25);
    expect(point(0, 25, 1), "at most L3", 2);
    expect(point(32, 25, 1), "at most FMA", 1.25);
    expect(point(50, 0, 1), "at most FMA+add", 1.2);
}

TEST(a_point_past_every_roof_says_so)
{
    expect(point(1, 400, 1), "above L1", 0.5);
    expect(point(120, 1, 1), "above FMA+add", 0.5);
}

TEST(with_residency_the_slowest_level_limits)
{
    struct verdict_input input = point(4, 92, 1);

    /* 0.2 s in L1, 0.5 s in L2, 0.2 s in DRAM and 0.1 s of arithmetic. */
    input.level_bytes[LEVEL_L1] = 40e9;
    input.level_bytes[LEVEL_L2] = 50e9;
    input.level_bytes[LEVEL_DRAM] = 2e9;
    expect(input, "L2", 2);
    input.flops = 32e9;
    expect(input, "FMA", 1.25);
    input.level_bytes[LEVEL_DRAM] = 15e9;
    expect(input, "DRAM in place", 16.0 / 15);
    input.level_bytes[LEVEL_DRAM] = 0;
    input.level_bytes[LEVEL_L3] = 45e9;
    input.last_level_is_open = true;
    expect(input, "at most L3", 50.0 / 45);
}

TEST(bytes_from_l3_or_beyond_are_bounded_by_the_lowest_roof_that_fits)
{
    struct verdict_input input = point(1, 8, 1);

    expect(input, "at most DRAM", 1.25);
    /* Knowing that none came from L1 or L2 is no reason to promise L3's 50 / 8. */
    input.level_bytes[LEVEL_L3] = 8e9;
    input.last_level_is_open = true;
    assert_true(expect(input, "at most DRAM", 1.25).is_bound);
}

TEST(residency_in_a_level_without_a_roof_gives_the_bound)
{
    struct verdict_input input = point(1, 8, 1);

    input.level_bytes[LEVEL_L4] = 8e9;
    expect(input, "at most DRAM", 1.25);
}

TEST(the_nearest_thread_count_is_scaled)
{
    assert_false(expect(point(1, 10, 5), "at most DRAM", 2).scaled);
    assert_int_equal(expect(point(1, 10, 4), "at most DRAM", 2).roof_threads, 5);
    /* Three or four cores saturate DRAM as five do. */
    assert_true(expect(point(1, 10, 3), "at most DRAM", 2).scaled);
}

TEST(there_is_no_verdict_without_numbers_or_a_roof)
{
    struct verdict_input inputs[] = { point(NAN, 1, 1), point(1, NAN, 1), point(0, 0, 1) };
    struct verdict_input single = point(1, 1, 1);
    struct verdict verdict;

    load(machine, "\n");
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(verdict_judge(&roofs, &inputs[i], &verdict), VERDICT_NO_NUMBERS);
    single.precision_bits = 32;
    assert_int_equal(verdict_judge(&roofs, &single, &verdict), VERDICT_NO_ROOF);
    assert_int_equal(verdict.type, TYPE_F32);
}

TEST(carm_rooflines_files_load)
{
    const char *folder = "../shared/samples/results/EPYC-7313P-16-Core-Processor_1f3e9c12";
    size_t bad_lines;

    if (access(folder, R_OK) != 0) {
        print_message("# the sample results in ../shared are absent\n");
        skip();
    }
    assert_int_equal(load_folder(folder, &bad_lines), 0);
    assert_int_equal(roofs.count, 3);
    assert_true(fabs(roofs_nearest(&roofs, TYPE_F64, 1)->memory[0].usual.rate - 338.2e9) < 1e7);
}

#define ON_DAY(key, day) key ",\"timestamp\":\"2026-01-0" #day "\""
#define DOUBTFUL(key) key ",\"doubtful\":true,\"doubtful_reason\":\"it was busy\""

static struct verdict judged(struct verdict_input input)
{
    struct verdict verdict;

    assert_int_equal(verdict_judge(&roofs, &input, &verdict), VERDICT_GIVEN);
    return verdict;
}

TEST(a_doubtful_rate_never_replaces_a_sound_one)
{
    LOAD(FMA(ON_DAY(ONE, 1), 40), MEMORY(ON_DAY(ONE, 1), "L1", 200),
         FMA(DOUBTFUL(ON_DAY(ONE, 2)), 0.001), MEMORY(DOUBTFUL(ON_DAY(ONE, 2)), "L1", 900),
         PEAK("arithmetic_combined", DOUBTFUL(ONE), "fma_add", 500), FMA(DOUBTFUL(AT(2e9, 3)), 3),
         MEMORY(AT(2e9, 3), "L1", 3), FMA(DOUBTFUL(KEY("x86_avx2", 2)), 7),
         MEMORY(KEY("x86_avx2", 2), "L1", 400));
    assert_near(judged(point(20, 1, 1)).headroom, 2);
    assert_near(judged(point(80, 1, 1)).headroom, 0.5);
    assert_near(judged(point(20, 1, 2)).headroom, 4);
    assert_string_equal(judged(point(20, 1, 2)).doubt, "");
}

TEST(a_doubtful_roof_that_is_the_only_one_of_its_width_says_so)
{
    LOAD(FMA(KEY("x86", 1), 10), MEMORY(KEY("x86", 1), "L1", 50), FMA(DOUBTFUL(ONE), 5),
         MEMORY(ONE, "L1", 200));
    struct verdict verdict = judged(point(1, 1, 1));
    assert_int_equal(verdict.isa, ISA_X86_AVX2);
    assert_non_null(strstr(verdict.doubt, "because it was busy"));
}

TEST(a_shared_bandwidth_is_scaled_only_until_it_saturates)
{
    LOAD(FMA(ONE, 40), MEMORY(ONE, "L2", 100), MEMORY(ONE, "DRAM", 10),
         FMA(KEY("x86_avx2", 16), 640), MEMORY(KEY("x86_avx2", 16), "L2", 1600),
         MEMORY(KEY("x86_avx2", 16), "DRAM", 50));
    assert_near(judged(point(0, 10, 3)).headroom, 3);
    assert_near(judged(point(0, 10, 8)).headroom, 5);
    assert_near(judged(point(0, 10, 12)).headroom, 5);
    assert_near(judged(point(0, 100, 12)).headroom, 12);
    assert_string_equal(judged(point(0, 10, 12)).doubt, "");
    assert_near(judged(point(0, 10, 32)).headroom, 5);
    assert_non_null(strstr(judged(point(0, 10, 32)).doubt, "--threads 32"));
    assert_string_equal(judged(point(640, 1, 32)).doubt, "");
}

TEST(whole_instances_of_a_shared_level_add_up)
{
#define SOCKET KEY("x86_avx2", 8) ",\"cores_used\":8,\"instances_used\":1,\"sharing_cores\":8"
    LOAD(FMA(SOCKET, 320), MEMORY(SOCKET, "DRAM", 50));
    assert_near(judged(point(0, 10, 16)).headroom, 10);
    assert_string_equal(judged(point(0, 10, 16)).doubt, "");
}

TEST(a_roof_is_not_scaled_beyond_the_usable_cores)
{
    struct verdict_input input = point(10, 0, 9);

    LOAD(FMA(ONE, 40), MEMORY(ONE, "DRAM", 10), FMA(KEY("x86_avx2", 2), 80),
         MEMORY(KEY("x86_avx2", 2), "DRAM", 15));
    input.usable = (struct usable_cpus){ 2, 2 };
    assert_near(judged(input).headroom, 8);
    assert_false(judged(input).scaled);
    input.usable = (struct usable_cpus){ 2, 1 };
    assert_near(judged(input).headroom, 4);
    input.usable = (struct usable_cpus){ 0.5, 0.5 };
    assert_near(judged(input).headroom, 2);
    input.bytes = 4e9;
    assert_near(judged(input).headroom, 1.25);
}

TEST(x87_and_16_bit_flops_have_no_roof)
{
    struct verdict_input input = point(10, 1, 1);
    struct verdict verdict;

    load(machine, "\n");
    for (input.precision_bits = 16; input.precision_bits <= 80; input.precision_bits += 64)
        assert_int_equal(verdict_judge(&roofs, &input, &verdict), VERDICT_OTHER_TYPE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_line_ending_gives_the_same_roofs),
        cmocka_unit_test(bad_lines_are_counted_and_the_rest_is_kept),
        cmocka_unit_test(the_newest_record_wins_and_sweeps_do_not_count),
        cmocka_unit_test(a_roof_needs_a_peak_and_a_bandwidth_of_any_ratio),
        cmocka_unit_test(a_missing_file_is_no_error_but_an_unreadable_one_is),
        cmocka_unit_test(the_newest_whole_roof_counts_and_frequencies_mix_only_without_one),
        cmocka_unit_test(bytes_from_l3_or_beyond_are_bounded_by_the_lowest_roof_that_fits),
        cmocka_unit_test(without_residency_the_lowest_roof_above_is_a_bound),
        cmocka_unit_test(a_point_past_every_roof_says_so),
        cmocka_unit_test(with_residency_the_slowest_level_limits),
        cmocka_unit_test(residency_in_a_level_without_a_roof_gives_the_bound),
        cmocka_unit_test(the_nearest_thread_count_is_scaled),
        cmocka_unit_test(there_is_no_verdict_without_numbers_or_a_roof),
        cmocka_unit_test(carm_rooflines_files_load),
        cmocka_unit_test(a_doubtful_rate_never_replaces_a_sound_one),
        cmocka_unit_test(a_doubtful_roof_that_is_the_only_one_of_its_width_says_so),
        cmocka_unit_test(a_shared_bandwidth_is_scaled_only_until_it_saturates),
        cmocka_unit_test(whole_instances_of_a_shared_level_add_up),
        cmocka_unit_test(a_roof_is_not_scaled_beyond_the_usable_cores),
        cmocka_unit_test(x87_and_16_bit_flops_have_no_roof),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
