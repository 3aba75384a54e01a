/* The benchmark's decisions: where data goes, when trials agree, and what the system allows. */
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bench/machine/cpufreq.h"
#include "cli/bench/machine/memory_limit.h"
#include "cli/bench/measure/cache_curve.h"
#include "cli/bench/measure/keep.h"
#include "cli/bench/measure/timing.h"
#include "cli/bench/plan/sizes.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/console/units.h"
#include "common/files/folder.h"
#include "test/unit/unit.h"

#define MIB (UINT64_C(1) << 20)
#define CPUFREQ "sys/devices/system/cpu/cpu3/cpufreq/"

/* A mock of /proc and /sys. */
static char root[32];

static int make_root(__attribute__((unused)) void **state)
{
    log_set_level(LOG_QUIET);
    text_copy(root, sizeof(root), "/tmp/carm-test-XXXXXX");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int type, __attribute__((unused)) struct FTW *walk)
{
    return remove(path);
}

static int remove_root(__attribute__((unused)) void **state)
{
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static FILE *open_in_root(const char *name, const char *mode)
{
    char path[256];

    snprintf(path, sizeof(path), "%s/%s", root, name);
    char *slash = strrchr(path, '/');
    *slash = '\0';
    assert_int_equal(results_make_folder(path), 0);
    *slash = '/';
    return fopen(path, mode);
}

static void put(const char *name, const char *text)
{
    FILE *file = open_in_root(name, "w");

    fputs(text, file);
    fclose(file);
}

static void expect_file(const char *name, const char *expected)
{
    FILE *file = open_in_root(name, "r");
    char text[32] = "";

    assert_non_null(fgets(text, sizeof(text), file));
    fclose(file);
    assert_string_equal(text, expected);
}

TEST(the_frequency_is_held_and_given_back)
{
    const struct cpu cpus[] = { { .number = 3 }, { .number = 4 } };
    struct cpufreq_hold hold;

    put(CPUFREQ "cpuinfo_min_freq", "800000\n");
    put(CPUFREQ "cpuinfo_max_freq", "3500000\n");
    put(CPUFREQ "scaling_min_freq", "900000\n");
    put(CPUFREQ "scaling_max_freq", "3000000\n");
    assert_int_equal(cpufreq_hold(root, cpus, 1, 4e9, &hold), -ERANGE);
    assert_int_equal(cpufreq_hold(root, cpus, 2, 2e9, &hold), -ENODEV); /* CPU 4 has no driver */
    expect_file(CPUFREQ "scaling_max_freq", "3000000\n");

    assert_int_equal(cpufreq_hold(root, cpus, 1, 2e9, &hold), 0);
    expect_file(CPUFREQ "scaling_min_freq", "2000000\n");
    assert_int_equal(cpufreq_most_hz(root, 3), 2000000000);
    cpufreq_release(&hold);
    expect_file(CPUFREQ "scaling_min_freq", "900000\n");
    expect_file(CPUFREQ "scaling_max_freq", "3000000\n");
}

TEST(the_tightest_control_group_limits_memory)
{
    put("proc/meminfo", "MemTotal: 999999 kB\nMemAvailable:     8192 kB\n");
    assert_int_equal(memory_limit(root), 8 * MIB);
    put("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    put("sys/fs/cgroup/job/memory.max", "4194304\n");
    put("sys/fs/cgroup/job/memory.stat", "anon 1048576\nfile 2097152\n");
    assert_int_equal(memory_limit(root), 3 * MIB);
    put("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "2097152\n");
    assert_int_equal(memory_limit(root), 2 * MIB);
}

static struct measurement memory_measurement(enum layout layout, struct access_pattern pattern)
{
    struct measurement measurement = {
        .kernel = { .isa = ISA_X86_AVX2, .layout = layout, .pattern = pattern },
        .size_bytes = 24576,
        .operand_bytes = 32
    };

    kernel_shape_memory(&measurement.kernel);
    measurement_fit_blocks(&measurement, 0);
    return measurement;
}

/* Walks the streams as a kernel does, and checks how many operands are touched once and twice. */
static void expect_touches(struct measurement measurement, unsigned once, unsigned twice)
{
    unsigned touches[1024] = { 0 }, counts[3] = { 0 };
    uint64_t back[STREAM_COUNT];

    measurement_place_streams(&measurement, back);
    for (unsigned index = 0; index < STREAM_COUNT; index++) {
        struct stream stream = kernel_stream(&measurement.kernel, index);

        for (uint64_t i = 0; i < measurement.blocks * stream.accesses; i++) {
            uint64_t from_end =
                back[index] / 32 - (i / stream.accesses * stream.step + i % stream.accesses);

            assert_in_range(from_end, 1, back[0] / 32);
            touches[from_end]++;
        }
    }
    for (size_t i = 0; i < 1024; i++) {
        assert_in_range(touches[i], 0, 2);
        counts[touches[i]]++;
    }
    assert_int_equal(counts[1], once);
    assert_int_equal(counts[2], twice);
}

TEST(a_pass_touches_all_of_its_data_and_nothing_else)
{
    const struct access_pattern patterns[] = { { 2, 1, 0 }, { 1, 0, 0 }, { 0, 1, 0 }, { 3, 1, 0 } };

    for (size_t i = 0; i < 4; i++) {
        expect_touches(memory_measurement(LAYOUT_SINGLE, patterns[i]), 768, 0);
        expect_touches(memory_measurement(LAYOUT_SPLIT, patterns[i]), 768, 0);
    }
    expect_touches(memory_measurement(LAYOUT_SPLIT, (struct access_pattern){ 2, 1, true }), 384,
                   384);
    expect_touches(memory_measurement(LAYOUT_SPLIT, (struct access_pattern){ 1, 1, true }), 0, 768);
}

static void visit(struct timing *timing, double trial_s, double spent_s, double cap_s)
{
    timing_add_visit(timing, (struct visit){ .trial_s = trial_s, .spent_s = spent_s },
                     (struct timing_limits){ 1e-3, cap_s });
}

TEST(short_trials_grow_and_do_not_count)
{
    struct timing timing = { .passes = 1 };

    visit(&timing, 0x1p-20, 1, 0.5);
    assert_int_equal(timing.passes, 1049); /* a millisecond's worth */
    assert_int_equal(timing.visits, 0);
    assert_false(timing.finished);
}

TEST(timing_ends_when_the_three_best_visits_agree)
{
    const double milliseconds[] = { 3, 2, 1.005, 4, 5, 6, 7, 1, 8, 1.008 };
    struct timing timing = { .passes = 1 };

    for (size_t i = 0; i < 10; i++) {
        assert_false(timing.finished);
        visit(&timing, milliseconds[i] / 1e3, 0.01, 10);
    }
    assert_true(timing.finished);
    assert_near(timing.pass_s[0], 1e-3);
    assert_near(timing_spread(&timing), 0.008 / 1.008);
}

TEST(timing_ends_before_it_would_pass_the_cap)
{
    struct timing timing = { .passes = 1 };

    while (!timing.finished)
        visit(&timing, 1e-3 * (timing.visits + 1), 0.3, 1);
    assert_int_equal(timing.visits, 3);
}

TEST(a_cache_is_measured_where_its_curve_is_flat)
{
    assert_int_equal(cache_curve_choose((double[]){ 99, 100, 98 }, 3), 0);
    assert_int_equal(cache_curve_choose((double[]){ 90, 100, 100 }, 3), 1);
    assert_int_equal(cache_curve_choose((double[]){ 30, 53, 72, 73 }, 4), 3);
    assert_int_equal(cache_curve_choose((double[]){ 30, 72, 60 }, 3), 1);
}

TEST(a_small_victim_cache_gets_data_that_leaves_the_cache_inside_it)
{
    struct cpu cpu = { .cache_bytes = { 48 << 10, 2 * MIB, 2 * MIB } };
    struct topology topology = { .cpus = &cpu, .cpu_count = 1, .cache_count = 3 };

    assert_int_equal(size_for_level(&topology, LEVEL_L3, 1, UINT64_MAX), 7 * MIB / 2);
    assert_int_equal(size_for_level(&topology, LEVEL_DRAM, 1, UINT64_MAX), 512 * MIB);
}

static size_t kept_with_combined_time(double pass_s)
{
    struct measurement fma = { .kernel = { .operation = OP_FMA, .operation_count = 1 },
                               .threads = 1,
                               .operand_bytes = 4,
                               .blocks = 1,
                               .timing = { .pass_s = { 1 }, .finished_rounds = 1 } };
    struct measurements measurements = { (struct measurement[]){ fma, fma }, 2 };

    measurements.items[1].kernel.operation = OP_FMA_ADD;
    measurements.items[1].timing.pass_s[0] = pass_s;
    keep_results(&measurements);
    return measurements.count;
}

TEST(fma_with_add_is_kept_only_where_the_pipes_are_separate)
{
    assert_int_equal(kept_with_combined_time(1), 2);
    assert_int_equal(kept_with_combined_time(2), 1);
}

TEST(sizes_and_clocks_are_read_as_people_write_them)
{
    uint64_t bytes;
    double hertz;

    assert_true(size_parse("1.5 mb", &bytes) && bytes == 1572864);
    assert_true(size_parse("16KiB", &bytes) && bytes == 16384);
    assert_false(size_parse("-1", &bytes) || size_parse("1,5MB", &bytes) ||
                 size_parse("1e99", &bytes) || size_parse("", &bytes));
    assert_true(frequency_parse("3200mhz", &hertz) && hertz == 3.2e9);
    assert_false(frequency_parse("3200", &hertz) || frequency_parse("2GB", &hertz));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_frequency_is_held_and_given_back),
        cmocka_unit_test(the_tightest_control_group_limits_memory),
        cmocka_unit_test(a_pass_touches_all_of_its_data_and_nothing_else),
        cmocka_unit_test(short_trials_grow_and_do_not_count),
        cmocka_unit_test(timing_ends_when_the_three_best_visits_agree),
        cmocka_unit_test(timing_ends_before_it_would_pass_the_cap),
        cmocka_unit_test(a_cache_is_measured_where_its_curve_is_flat),
        cmocka_unit_test(a_small_victim_cache_gets_data_that_leaves_the_cache_inside_it),
        cmocka_unit_test(fma_with_add_is_kept_only_where_the_pipes_are_separate),
        cmocka_unit_test(sizes_and_clocks_are_read_as_people_write_them),
    };

    return cmocka_run_group_tests(tests, make_root, remove_root);
}
