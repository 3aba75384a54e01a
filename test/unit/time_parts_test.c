/* Where a point's time went, for regions, whole programs and functions. */
#include "common/points/code_points.h"
#include "test/unit/made_run.h"

/* In seconds. They must add up to the point's time, with what is unknown. */
static void expect_parts(size_t index, double own, double kernel, double off_cpu, double waiting)
{
    const struct point *point = &points.items[index];
    double sum = 0;

    assert_value(point->time_parts[TIME_OWN], own);
    assert_value(point->time_parts[TIME_KERNEL], kernel);
    assert_value(point->time_parts[TIME_OFF_CPU], off_cpu);
    assert_value(point->time_parts[TIME_WAITING], waiting);
    for (size_t part = 0; part < TIME_PART_COUNT; part++)
        sum += fmax(point->time_parts[part], 0);
    assert_value(sum, point->runtime_s);
}

TEST(one_thread_has_the_parts_of_its_rows)
{
    struct run_process *app = add_process("app", "dbi");

    REGION(app, "a", .time = 1000, .off_cpu = 100, .kernel = 200, .waiting = 300);
    REGION(app, "b", .start = 1000, .time = 500, .off_cpu = 400);
    make_points(AGGREGATE_REGION_MERGED, 1, 2);
    expect_parts(0, 0.4, 0.2, 0.1, 0.3);
    make_points(AGGREGATE_GLOBAL, 1, 1);
    expect_parts(0, 0.5, 0.2, 0.5, 0.3);
}

TEST(samples_beyond_the_cpu_time_are_scaled_down)
{
    REGION(add_process("app", "dbi"), "a", .time = 30, .off_cpu = 10, .kernel = 10, .waiting = 30);
    make_points(AGGREGATE_GLOBAL, 1, 1);
    expect_parts(0, 0, 0.005, 0.01, 0.015);
}

TEST(idle_helpers_do_not_make_a_busy_program_look_asleep)
{
    struct run_process *app = add_process("app", "dbi");

    WHOLE(app, .time = 1000, .off_cpu = 1000);
    WHOLE(app, .thread = 1, .time = 1000, .kernel = 100);
    WHOLE(app, .thread = 2, .time = 1000, .off_cpu = 1000);
    WHOLE(app, .thread = 3, .time = 1000, .waiting = 1000);
    make_points(AGGREGATE_GLOBAL, 1, 1);
    expect_parts(0, 0.9, 0.1, 0, 0);
}

TEST(nor_does_a_main_thread_that_works_and_then_joins_its_workers)
{
    struct run_process *app = add_process("app", "dbi");

    /* It works for 1 s, waits 2 s for the workers, and sleeps for 0.5 s. */
    WHOLE(app, .time = 3500, .off_cpu = 2500);
    WHOLE(app, .thread = 1, .time = 3500, .off_cpu = 3500);
    WHOLE(app, .thread = 2, .start = 1000, .time = 2000);
    WHOLE(app, .thread = 3, .start = 1000, .time = 2000);
    make_points(AGGREGATE_GLOBAL, 1, 1);
    expect_parts(0, 3, 0, 0.5, 0);
}

TEST(nor_a_driver_that_works_and_then_waits_for_its_child)
{
    struct run_process *driver = add_process("driver", "dbi");

    driver->info.started_programs = true;
    WHOLE(driver, .time = 3000, .off_cpu = 2000);
    WHOLE(add_process("child", "dbi"), .start = 1000, .time = 2000);
    make_points(AGGREGATE_GLOBAL, 1, 1);
    expect_parts(0, 3, 0, 0, 0);
}

TEST(ranks_that_all_sleep_and_wait_do_so_side_by_side)
{
    WHOLE(add_process("a", "dbi"), .time = 1000, .off_cpu = 500, .waiting = 300);
    WHOLE(add_process("b", "dbi"), .time = 1000, .off_cpu = 500, .waiting = 400);
    make_points(AGGREGATE_GLOBAL, 1, 1);
    expect_parts(0, 0.2, 0, 0.5, 0.3);
    make_points(AGGREGATE_RANK, 1, 2);
    expect_parts(1, 0.1, 0, 0.5, 0.4);
}

TEST(what_was_not_measured_is_left_out)
{
    struct run_process *app = add_process("app", "dbi");

    REGION(app, "a_few_samples", .time = 109, .off_cpu = 100, .kernel = 2);
    REGION(app, "b_enough", .time = 110, .off_cpu = 100, .kernel = 2);
    make_points(AGGREGATE_REGION_MERGED, 1, 2);
    expect_parts(0, NAN, NAN, 0.1, NAN);
    expect_parts(1, 0.008, 0.002, 0.1, 0);

    app->info.sample_period_ns = 0;
    app->info.knows_off_cpu = false;
    make_points(AGGREGATE_GLOBAL, 1, 1);
    for (size_t part = 0; part < TIME_PART_COUNT; part++)
        assert_true(isnan(points.items[0].time_parts[part]));
}

TEST(an_inflated_point_says_by_how_much)
{
    struct run_process *app = add_process("app", "dbi");

    REGION(app, "a", .time = 100)->row.totals.overhead_ps = 40 * NS_PER_MS * 1000;
    REGION(app, "b", .time = 100)->row.totals.overhead_ps = 5 * NS_PER_MS * 1000;
    make_points(AGGREGATE_REGION_MERGED, 1, 2);
    assert_value(points.items[0].overhead_s, 0.04);
    assert_value(points.items[1].overhead_s, NAN);
}

TEST(time_off_the_cpu_is_a_point_of_its_own)
{
    struct run_process *app = add_process("app", "dbi");

    WHOLE(app, .time = 5042, .off_cpu = 5000, .kernel = 10, .flops = 8001);
    CODE(app, "work", .time = 40, .kernel = 10, .flops = 8000);
    CODE(app, "main", .time = 1, .flops = 1);
    make_points(AGGREGATE_FUNCTION, 1, 3);
    expect_point(0, "work", 8000, 0.04);
    expect_parts(0, 0.03, 0.01, NAN, 0);
    expect_point(1, OFF_CPU_NAME, 0, 5);
    expect_parts(1, NAN, NAN, 5, NAN);
    expect_point(2, REMAINDER_NAME, 1, 0.002);
    assert_int_equal(points.items[0].quality | points.items[1].quality | points.items[2].quality,
                     0);
    assert_true(isnan(points.items[2].flops_per_second));
}

TEST(even_if_no_function_makes_a_point)
{
    struct run_process *app = add_process("app", "dbi");

    WHOLE(app, .time = 5008, .off_cpu = 5000, .flops = 8000);
    CODE(app, "work", .time = 8, .flops = 8000);
    make_points(AGGREGATE_FUNCTION, 1, 2);
    expect_point(0, OFF_CPU_NAME, 0, 5);
    expect_point(1, REMAINDER_NAME, 8000, 0.008);
    expect_parts(1, NAN, NAN, NAN, NAN);
    assert_int_equal(points.items[1].quality, 0);
}

TEST(a_long_wait_with_few_samples_takes_no_point_from_a_function)
{
    struct run_process *app = add_process("app", "dbi");

    WHOLE(app, .time = 1012, .waiting = 1000, .flops = 8000);
    CODE(app, "waiting", .time = 1000, .waiting = 1000)->row.calls = 100;
    CODE(app, "work", .time = 12, .flops = 8000);
    make_points(AGGREGATE_FUNCTION, 1, 3);
    expect_parts(0, 0, 0, NAN, 1);
    expect_point(1, "work", 8000, 0.012);
}

TEST(under_papi_functions_have_times_and_no_counts)
{
    struct run_process *app = add_process("app", "papi");

    WHOLE(app, .time = 300, .off_cpu = 100, .flops = 8000);
    CODE(app, "work", .time = 195);
    CODE(app, "main", .time = 5);
    make_points(AGGREGATE_FUNCTION, 1, 3);
    expect_point(0, "work", NAN, 0.195);
    expect_point(1, OFF_CPU_NAME, NAN, 0.1);
    expect_point(2, REMAINDER_NAME, NAN, 0.005);
    assert_int_equal(points.items[0].quality, QUALITY_FLOPS_MISSING | QUALITY_BYTES_MISSING);
    assert_true(run_counts_only_totals(&run));
}

TEST(the_code_inside_regions_adds_up_to_the_global_point)
{
    struct run_process *app = add_process("app", "dbi");

    CODE(app, "outside", .time = 500, .flops = 9999);
    CODE(app, "kernel", .parent = 1, .time = 100, .flops = 100);
    REGION(app, "outer", .id = 1, .time = 400, .off_cpu = 50, .flops = 700);
    REGION(app, "inner", .id = 2, .parent = 1, .time = 250, .flops = 600);
    CODE(app, "kernel", .parent = 2, .time = 200, .flops = 200);
    CODE(app, "helper", .parent = 2, .time = 50, .flops = 400);
    make_points(AGGREGATE_GLOBAL, 1, 1);
    expect_point(0, "global", 700, 0.4);
    make_points(AGGREGATE_REGION_MERGED, 1, 2);
    make_points(AGGREGATE_FUNCTION, 1, 4);
    expect_point(0, "kernel", 300, 0.3);
    expect_point(1, "helper", 400, 0.05);
    expect_point(2, OFF_CPU_NAME, 0, 0.05);
    expect_point(3, REMAINDER_NAME, 0, 0);
    assert_false(run_counts_only_totals(&run));
}

TEST(passes_pair_the_paths_of_a_name_in_whatever_order_they_were_reached)
{
    for (uint32_t pass = 0; pass < 2; pass++) {
        struct run_process *app = add_process("app", pass ? "clock" : "dbi");

        app->info.pass = pass;
        REGION(app, "a", .id = 1, .time = 100);
        REGION(app, "b", .id = 2, .time = 100);
        REGION(app, "leaf", .parent = 1, .start = pass, .time = 20 - pass, .flops = 1);
        REGION(app, "leaf", .parent = 2, .start = !pass, .time = 30, .flops = 2)->row.calls = 5;
    }
    make_points(AGGREGATE_REGION_MERGED, 2, 3);
    expect_point(2, "leaf", 3, 0.049);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN_TEST(one_thread_has_the_parts_of_its_rows),
        RUN_TEST(samples_beyond_the_cpu_time_are_scaled_down),
        RUN_TEST(idle_helpers_do_not_make_a_busy_program_look_asleep),
        RUN_TEST(nor_does_a_main_thread_that_works_and_then_joins_its_workers),
        RUN_TEST(nor_a_driver_that_works_and_then_waits_for_its_child),
        RUN_TEST(ranks_that_all_sleep_and_wait_do_so_side_by_side),
        RUN_TEST(what_was_not_measured_is_left_out),
        RUN_TEST(an_inflated_point_says_by_how_much),
        RUN_TEST(time_off_the_cpu_is_a_point_of_its_own),
        RUN_TEST(even_if_no_function_makes_a_point),
        RUN_TEST(a_long_wait_with_few_samples_takes_no_point_from_a_function),
        RUN_TEST(under_papi_functions_have_times_and_no_counts),
        RUN_TEST(the_code_inside_regions_adds_up_to_the_global_point),
        RUN_TEST(passes_pair_the_paths_of_a_name_in_whatever_order_they_were_reached),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
