#include "daemon/collector/timeline.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files/layout.h"
#include "daemon/collector/timeline_file.h"
#include "test/unit/made_run.h"

enum { START = 1000 }; /* ms */

static struct timeline timeline;

static int clear_all(void **state)
{
    timeline_clear(&timeline);
    return clean_up(state);
}

static void sample(void)
{
    struct merged_rows merged;

    run_keep_only_regions_if_any(&run);
    assert_int_equal(run_label(&run), 0);
    assert_int_equal(merged_rows_from_run(&run, 1, &merged), 0);
    assert_int_equal(timeline_sample(&timeline, &merged, 0.5), 0);
    free(merged.items);
}

/* The region's totals on that thread, for calls that began at START and took `busy` of the time
 * until `now`. */
static void report(struct run_process *process, uint32_t thread, uint64_t now, uint64_t busy,
                   uint64_t flops)
{
    const struct row row = {
        .thread = { .serial = thread, .creation_order = thread, .openmp_number = UNKNOWN_NUMBER },
        .kind = ROW_REGION,
        .name = "k",
        .outermost = true,
        .calls = 1,
        .first_ns = START * NS_PER_MS,
        .last_ns = (START + now) * NS_PER_MS,
        .totals = { .time_ns = busy * NS_PER_MS, .events = { flops } }
    };

    assert_int_equal(run_put_row(&run, process, &row), 0);
}

static void expect_steps(const struct timeline_curve *curve, const double *flops, size_t count)
{
    assert_int_equal(curve->count, count);
    for (size_t i = 0; i < count; i++)
        assert_value(curve->flops[i], flops[i]);
}

#define EXPECT_STEPS(curve, ...)                                                                   \
    expect_steps(curve, (double[]){ __VA_ARGS__ },                                                 \
                 sizeof((double[]){ __VA_ARGS__ }) / sizeof(double))

/* Together they do 1,050 FLOPs a second, and the samples do not fall on the steps' edges. */
TEST(the_rate_is_level_when_the_load_moves_to_another_thread)
{
    struct run_process *process = add_process("app", "dbi");

    report(process, 0, 800, 800, 800);
    report(process, 1, 800, 40, 40);
    sample();
    report(process, 0, 1400, 830, 830);
    report(process, 1, 1400, 640, 640);
    sample();
    report(process, 0, 2000, 860, 860);
    report(process, 1, 2000, 1240, 1240);
    sample();
    EXPECT_STEPS(&timeline.all.regions[0], 525, 525, 525, 525);
}

TEST(work_after_a_pause_is_not_spread_over_it)
{
    struct run_process *process = add_process("app", "dbi");

    report(process, 0, 500, 500, 100);
    sample();
    /* It took 0.5 s, and its news may be 0.5 s old. */
    report(process, 0, 3000, 1000, 300);
    sample();
    EXPECT_STEPS(&timeline.all.total, 100, 0, 0, 0, 100, 100);
}

TEST(the_first_region_ends_the_curve_of_the_whole_program)
{
    struct run_process *process = add_process("app", "dbi");

    WHOLE(process, .start = START, .time = 500, .flops = 70);
    sample();
    REGION(process, "outer", .id = 1, .start = START + 500, .time = 1000, .flops = 40);
    REGION(process, "inner", .id = 2, .parent = 1, .start = START + 1000, .time = 500, .flops = 30);
    sample();
    assert_int_equal(timeline.region_count, 2);
    EXPECT_STEPS(&timeline.all.total, 20, 20);
    EXPECT_STEPS(&timeline.all.regions[1], 0, 30);
}

/* 200 ranks do 1 FLOP a second each, for 200 s. */
static void sample_large_job(void)
{
    for (int rank = 0; rank < 200; rank++)
        report(add_process("app", "dbi"), 0, 100000, 100000, 100);
    sample();
    for (int rank = 0; rank < 200; rank++)
        report(run.processes[rank], 0, 200000, 200000, 200);
    sample();
}

static void expect_large_job(void)
{
    assert_value(timeline_step_seconds(&timeline), 1);
    assert_int_equal(timeline.all.total.count, 200);
    assert_int_equal(timeline.job_ranks, 200);
    assert_int_equal(timeline.rank_count, 50);
    assert_null(timeline_find_rank(&timeline, 195));
    const struct timeline_rank *last = timeline_find_rank(&timeline, 196);
    assert_string_equal(last->host, "here");
    for (size_t i = 0; i < 200; i++) {
        assert_value(timeline.all.total.flops[i], 200);
        assert_value(last->curves.regions[0].flops[i], 1);
    }
}

TEST(a_long_and_large_job_keeps_longer_steps_and_every_fourth_rank)
{
    char folder[] = "/tmp/carm-timeline-XXXXXX", path[128];

    sample_large_job();
    expect_large_job();
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof(path), "%s/runs", folder);
    assert_int_equal(mkdir(path, S_IRWXU), 0);
    snprintf(path, sizeof(path), TIMELINE_PATH, folder, "id");
    assert_int_equal(timeline_store(&timeline, folder, "id"), 0);
    timeline_clear(&timeline);
    assert_int_equal(timeline_load(folder, "id", &timeline), 0);
    expect_large_job();

    timeline_clear(&timeline);
    assert_int_equal(truncate(path, 10000), 0);
    assert_int_equal(timeline_load(folder, "id", &timeline), -ENODATA);
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
    rmdir(folder);
}

#define TIMELINE_TEST(name) cmocka_unit_test_teardown(name, clear_all)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TIMELINE_TEST(the_rate_is_level_when_the_load_moves_to_another_thread),
        TIMELINE_TEST(work_after_a_pause_is_not_spread_over_it),
        TIMELINE_TEST(the_first_region_ends_the_curve_of_the_whole_program),
        TIMELINE_TEST(a_long_and_large_job_keeps_longer_steps_and_every_fourth_rank),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
