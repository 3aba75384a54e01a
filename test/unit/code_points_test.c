#include <stdlib.h>

#include "common/base/clock.h"
#include "common/points/aggregate.h"
#include "common/points/call_tree.h"
#include "common/run/labels.h"
#include "test/unit/unit.h"

static struct run run;
static struct points points;

static int clean_up(void **state)
{
    (void)state;
    points_free(&points);
    run_clear(&run);
    return 0;
}

/* Rows of one process, with a sample for each millisecond and twice as many bytes as FLOPs. */
static struct run_row *put(enum row_kind kind, uint32_t thread, const char *name, uint64_t flops,
                           uint64_t start_ms, uint64_t milliseconds)
{
    static const struct process_info info = {
        .source = "dbi",
        .events = { .events = { { "flops", EVENT_FLOPS, .weight = 1 },
                                { "loaded", EVENT_BYTES_LOADED, .weight = 1 },
                                { "stored", EVENT_BYTES_STORED, .weight = 1 } },
                    .count = 3 },
    };
    const struct row row = {
        .thread = { .serial = thread, .creation_order = thread, .openmp_number = UNKNOWN_NUMBER },
        .name = (char *)name,
        .kind = kind,
        .busy_cores = 1,
        .outermost = true,
        .calls = kind == ROW_CODE ? milliseconds : 1,
        .first_ns = start_ms * NS_PER_MS,
        .last_ns = (start_ms + milliseconds) * NS_PER_MS,
        .totals = { .time_ns = milliseconds * NS_PER_MS, .events = { flops, flops, flops } },
    };

    assert_int_equal(run_put_row(&run, run_process(&run, &info), &row), 0);
    return run.rows[run.row_count - 1];
}

static struct run_row *put_function(uint32_t thread, const char *name, uint64_t flops,
                                    uint64_t start_ms, uint64_t milliseconds)
{
    struct run_row *row = put(ROW_CODE, thread, name, flops, start_ms, milliseconds);

    assert_int_equal(run_place_row(&run, row, &(struct code_place){ .function = (char *)name }), 0);
    return row;
}

static void make_points(size_t expected_count)
{
    struct merged_rows merged;

    assert_int_equal(run_label(&run), 0);
    assert_int_equal(merged_rows_from_run(&run, 1, &merged), 0);
    assert_int_equal(aggregate(&merged, AGGREGATE_FUNCTION, "", &points), 0);
    free(merged.items);
    assert_int_equal(points.count, expected_count);
}

static void expect(size_t index, const char *label, double flops, double seconds)
{
    assert_string_equal(points.items[index].label, label);
    assert_near(points.items[index].flops, flops);
    assert_near(points.items[index].runtime_s, seconds);
}

TEST(threads_side_by_side_give_the_slowest_and_threads_in_turn_the_sum)
{
    put(ROW_WHOLE, 0, "total", 1100, 0, 1000);
    put(ROW_WHOLE, 1, "total", 2200, 0, 1000);
    put_function(0, "together", 1000, 0, 300);
    put_function(1, "together", 2000, 0, 400);
    put_function(0, "in_turn", 100, 400, 100);
    put_function(1, "in_turn", 200, 500, 150);
    make_points(3);
    expect(0, "together", 3000, 0.4);
    expect(1, "in_turn", 300, 0.25);
    assert_int_equal(points.items[0].busy_threads, 2);
    assert_int_equal(points.items[1].busy_threads, 1);
}

TEST(the_remainder_has_what_was_sampled_too_little_and_no_rates_if_it_mostly_slept)
{
    put(ROW_WHOLE, 0, "total", 1110, 0, 1000);
    put_function(0, "enough", 1000, 0, 10);
    put_function(0, "too_few", 100, 10, 9);
    put(ROW_CODE, 0, "unnamed", 10, 19, 50);
    make_points(2);
    expect(0, "enough", 1000, 0.01);
    expect(1, "(other)", 110, 0.99);
    assert_int_equal(points.items[1].quality, QUALITY_FEW_SAMPLES);
    assert_true(isnan(points.items[1].flops_per_second));
}

TEST(time_that_no_sample_explains_is_not_given_to_callers)
{
    put(ROW_WHOLE, 0, "total", 1010, 0, 1000);
    put_function(0, "sampled", 1000, 0, 600);
    put_function(0, "never_sampled", 10, 600, 0);
    make_points(2);
    expect(1, "(other)", 10, 0.4);
    assert_near(call_totals_of(&points.items[0], 1).seconds, 0.6);
    assert_near(call_totals_of(&points.items[1], 1).seconds, 0);
}

TEST(work_on_threads_that_were_never_sampled_does_not_inflate_a_rate)
{
    put(ROW_WHOLE, 0, "total", 1000, 0, 100);
    put(ROW_WHOLE, 1, "total", 200, 0, 1);
    put_function(0, "kernel", 1000, 0, 100);
    put_function(1, "kernel", 200, 0, 0);
    make_points(1);
    expect(0, "(other)", 1200, 0.1);
}

TEST(each_point_is_judged_inflated_by_its_own_overhead)
{
    put(ROW_WHOLE, 0, "total", 2, 0, 1000);
    put_function(0, "clean", 1, 0, 900)->row.totals.overhead_ps = 45 * NS_PER_MS * 1000;
    put_function(0, "slowed", 1, 900, 100)->row.totals.overhead_ps = 10 * NS_PER_MS * 1000;
    make_points(3);
    assert_int_equal(points.items[0].quality, 0);
    assert_int_equal(points.items[1].quality, QUALITY_TIME_INFLATED);
}

#define CODE_TEST(name) cmocka_unit_test_teardown(name, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CODE_TEST(threads_side_by_side_give_the_slowest_and_threads_in_turn_the_sum),
        CODE_TEST(the_remainder_has_what_was_sampled_too_little_and_no_rates_if_it_mostly_slept),
        CODE_TEST(time_that_no_sample_explains_is_not_given_to_callers),
        CODE_TEST(work_on_threads_that_were_never_sampled_does_not_inflate_a_rate),
        CODE_TEST(each_point_is_judged_inflated_by_its_own_overhead),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
