#include <stdio.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/points/aggregate.h"
#include "common/points/elapsed.h"
#include "common/run/labels.h"
#include "common/run/outcome.h"
#include "common/run/ranks.h"
#include "test/unit/unit.h"

#define GIGA 1e9

static struct run run;
static struct points points;

static int clean_up(void **state)
{
    (void)state;
    points_free(&points);
    run_clear(&run);
    return 0;
}

static const struct event_set no_events;

/* Its FLOP event has weight 4, as a hardware counter of 256-bit instructions would. */
static struct run_process *add_process(uint64_t id, int32_t rank, uint32_t pass)
{
    struct process_info info = {
        .id = id,
        .rank = rank,
        .pass = pass,
        .start_ns = id,
        .events = { .events = { { "flops", EVENT_FLOPS, .weight = 4 },
                                { "loaded", EVENT_BYTES_LOADED, .weight = 1 },
                                { "tiles", EVENT_UNPRICED_INSTRUCTIONS, .weight = 1 },
                                { "stored", EVENT_BYTES_STORED, .weight = 1 } },
                    .count = 4 },
    };
    struct run_process *process = run_process(&run, &info);

    assert_non_null(process);
    process->state = PROCESS_EXITED;
    return process;
}

static struct row make_row(int32_t thread, const char *name, double flops, double bytes,
                           double start_s, double seconds)
{
    return (struct row){
        .thread = { .serial = (uint32_t)thread,
                    .creation_order = (uint32_t)thread,
                    .openmp_number = thread },
        .name = (char *)name,
        .outermost = true,
        .calls = 1,
        .first_ns = (uint64_t)(start_s * GIGA),
        .last_ns = (uint64_t)((start_s + seconds) * GIGA),
        .totals = { .time_ns = (uint64_t)(seconds * GIGA),
                    .events = { (uint64_t)(flops / 4), (uint64_t)bytes } },
    };
}

static void put(struct run_process *process, struct row row)
{
    assert_int_equal(run_put_row(&run, process, &row), 0);
}

/* Returns the row that has no twin, if any. */
static const struct run_row *make_points(enum aggregation mode, uint32_t passes)
{
    struct merged_rows merged;

    points_free(&points);
    assert_int_equal(run_label(&run), 0);
    assert_int_equal(merged_rows_from_run(&run, passes, &merged), 0);
    assert_int_equal(aggregate(&merged, mode, "heat", &points), 0);
    free(merged.items);
    return merged.unmatched;
}

static void expect_point(size_t index, const char *label, double flops, double bytes,
                         double seconds)
{
    assert_true(index < points.count);
    assert_string_equal(points.items[index].label, label);
    assert_near(points.items[index].flops, flops);
    assert_near(points.items[index].bytes, bytes);
    assert_near(points.items[index].runtime_s, seconds);
}

/* With k = 2 * rank + thread: triad twice, for 1.25 + k/32 s in all; stencil once, 0.5 - k/16 s. */
static void put_two_ranks_of_two_threads(void)
{
    for (int k = 3; k >= 0; k--) {
        struct run_process *process = add_process(100 - k / 2, k / 2, 0);
        struct row triad = make_row(k % 2, "triad", 2e9, 24e9, 0, 1.25 + k / 32.0);

        triad.calls = 2;
        triad.last_ns = 2000000000;
        put(process, triad);
        put(process, make_row(k % 2, "stencil", 8e9, 32e9, 0.75, 0.5 - k / 16.0));
    }
}

TEST(counts_add_and_the_slowest_thread_gives_the_time)
{
    put_two_ranks_of_two_threads();
    make_points(AGGREGATE_GLOBAL, 1);
    assert_int_equal(points.count, 1);
    expect_point(0, "heat", 40e9, 224e9, 1.75);
    assert_near(points.items->intensity, 40.0 / 224);
    assert_near(points.items->bytes_per_second, 128e9);
    assert_int_equal(points.items[0].calls, 12);
    assert_int_equal(points.items[0].ranks, 2);
    assert_int_equal(points.items[0].threads, 4);
    assert_int_equal(points.items[0].busy_threads, 4);
    assert_int_equal(points.items[0].quality, 0);
}

TEST(each_mode_splits_and_labels_its_points)
{
    put_two_ranks_of_two_threads();
    make_points(AGGREGATE_RANK, 1);
    assert_int_equal(points.count, 2);
    expect_point(1, "heat_rank1", 20e9, 112e9, 1.6875);
    make_points(AGGREGATE_THREAD, 1);
    assert_int_equal(points.count, 4);
    expect_point(3, "heat_rank1_thread1", 10e9, 56e9, 1.65625);
    make_points(AGGREGATE_REGION_MERGED, 1);
    assert_int_equal(points.count, 2);
    expect_point(0, "heat_stencil", 32e9, 128e9, 0.5);
    expect_point(1, "heat_triad", 8e9, 96e9, 1.34375);
    make_points(AGGREGATE_REGION_PER_THREAD, 1);
    assert_int_equal(points.count, 8);
    expect_point(2, "heat_rank0_thread1_stencil", 8e9, 32e9, 0.4375);
}

TEST(a_repeated_row_replaces_the_earlier_one)
{
    struct run_process *process = add_process(1, 0, 0);

    put(process, make_row(0, "a", 4, 8, 0, 1));
    put(process, make_row(0, "a", 12, 24, 0, 3));
    make_points(AGGREGATE_GLOBAL, 1);
    expect_point(0, "heat", 12, 24, 3);
}

static struct span span(uint64_t first_ns, uint64_t last_ns, uint64_t busy_ns)
{
    return (struct span){ first_ns, last_ns, busy_ns, .cores = 1 };
}

static uint64_t elapsed(struct span first, struct span second, struct span third)
{
    return spans_elapsed_ns((struct span[]){ third, first, second }, 3);
}

TEST(time_is_the_longest_chain_of_threads_in_turn)
{
    const struct span early = span(0, 10, 8), late = span(10, 20, 7);

    assert_int_equal(elapsed(early, late, span(25, 30, 5)), 8 + 7 + 5);
    assert_int_equal(elapsed(early, late, span(0, 20, 12)), 8 + 7);
    assert_int_equal(elapsed(early, late, span(0, 20, 19)), 19);
    assert_int_equal(elapsed(early, late, span(12, 30, 9)), 8 + 9);
}

TEST(busy_cores_are_counted_at_one_moment_on_one_host)
{
    struct span spans[] = { span(0, 10, 1), span(10, 20, 1), span(5, 15, 1), span(0, 20, 1) };

    assert_int_equal(spans_occupancy(spans, 2).busy_cores, 1);
    assert_int_equal(spans_occupancy(spans, 4).busy_cores, 3);
    spans[3].process = &(struct run_process){ .info.host = "other" };
    assert_int_equal(spans_occupancy(spans, 4).hosts, 2);
    assert_int_equal(spans_occupancy(spans, 4).busy_cores, 2);
}

TEST(a_replaced_openmp_thread_keeps_its_number_and_a_rival_gets_another)
{
    struct run_process *process = add_process(1, 0, 0);
    struct row successor = make_row(2, "a", 40, 8, 1, 1), rival = make_row(3, "a", 400, 8, 0.5, 1);

    successor.thread.openmp_number = rival.thread.openmp_number = 1;
    put(process, make_row(0, "a", 4000, 8, 0, 2));
    put(process, make_row(1, "a", 4, 8, 0, 1));
    put(process, successor);
    put(process, rival);
    make_points(AGGREGATE_THREAD, 1);
    assert_int_equal(points.count, 3);
    expect_point(1, "heat_rank0_thread1", 44, 16, 2);
    expect_point(2, "heat_rank0_thread2", 400, 8, 1);
}

static uint32_t quality_of(struct row row)
{
    put(add_process(1, 0, 0), row);
    make_points(AGGREGATE_GLOBAL, 1);
    return points.items[0].quality;
}

TEST(uncounted_time_makes_counts_partial_and_then_missing)
{
    struct row row = make_row(0, "a", 4, 8, 0, 1);

    row.totals.uncounted_ns = 90000000;
    assert_int_equal(quality_of(row), QUALITY_PARTIAL);
    assert_near(points.items[0].flops, 4.0);
    row.totals.uncounted_ns = 110000000;
    assert_int_equal(quality_of(row),
                     QUALITY_PARTIAL | QUALITY_FLOPS_MISSING | QUALITY_BYTES_MISSING);
    assert_true(isnan(points.items[0].flops) && isnan(points.items->intensity));
}

TEST(a_process_that_only_times_does_not_dilute_the_counts_of_another)
{
    struct run_process *timed_only = add_process(2, 1, 0);

    timed_only->info.events = &no_events;
    put(timed_only, make_row(0, "a", 0, 0, 0, 1));
    assert_true(quality_of(make_row(0, "a", 4, 8, 0, 1)) & QUALITY_FLOPS_MISSING);
}

TEST(unpriced_instructions_and_overhead_are_flagged)
{
    struct row row = make_row(0, "a", 4, 8, 0, 1.1);

    row.totals.overhead_ps = 99000000000;
    assert_int_equal(quality_of(row), 0);
    row.totals.overhead_ps = 101000000000;
    row.totals.events[2] = 1;
    assert_int_equal(quality_of(row), QUALITY_TIME_INFLATED | QUALITY_PARTIAL);
}

TEST(a_native_pass_supplies_the_times)
{
    struct row counted = make_row(0, "a", 400, 800, 0, 3), timed = make_row(0, "a", 0, 0, 5, 2);
    struct run_process *native = add_process(2, UNKNOWN_NUMBER, 1);

    native->info.events = &no_events;
    counted.totals.overhead_ps = 1000000000000;
    put(add_process(1, UNKNOWN_NUMBER, 0), counted);
    put(native, timed);
    assert_null(make_points(AGGREGATE_RANK, 2));
    expect_point(0, "heat_rank0", 400, 800, 2);
    assert_int_equal(points.items[0].quality, 0);

    put(native, make_row(1, "extra", 0, 0, 5, 1));
    const struct run_row *unmatched = make_points(AGGREGATE_RANK, 2);
    assert_string_equal(unmatched ? unmatched->row.name : "", "extra");
    expect_point(0, "heat_rank0", 400, 800, 3);
}

/* A few names and a great many take different ways through the code. */
TEST(regions_merge_alike_whatever_their_number_and_order)
{
    static const int name_counts[] = { 3, 300 };

    for (const int *names = name_counts; names < name_counts + 2; names++) {
        for (int32_t rank = 2; rank >= 0; rank--) {
            struct run_process *process = add_process(9 - rank, rank, 0);

            process->info.host = rank % 2 ? "node1" : "node0";
            for (int i = 0; i < *names; i++) {
                int region = (i * 7 + rank) % *names;
                char name[16];

                snprintf(name, sizeof(name), "r%03d", region);
                put(process, make_row(0, name, 4 * (region + 1), 10 * (rank + 1), 0, rank + 1));
            }
        }
        make_points(AGGREGATE_REGION_MERGED, 1);
        assert_int_equal(points.count, *names);
        expect_point(0, "heat_r000", 12, 60, 3);
        expect_point(2, "heat_r002", 36, 60, 3);
        assert_true(points.items[2].hosts == 2 && points.items[2].busy_threads == 2 &&
                    !points.items[2].host);
        make_points(AGGREGATE_RANK, 1);
        assert_string_equal(points.items[1].host, "node1");
        clean_up(NULL);
    }
}

TEST(missing_ranks_are_named_in_ranges_and_a_long_list_is_cut)
{
    char list[MISSING_RANKS_TEXT_SIZE];

    add_process(100, 2, 0)->info.world_size = 40;
    assert_int_equal(run_find_missing_ranks(&run, list), 39);
    assert_string_equal(list, "0-1, 3-39 of 40");
    for (int32_t rank = 4; rank < 30; rank += 2)
        add_process((uint64_t)rank, rank, 0);
    assert_int_equal(run_find_missing_ranks(&run, list), 26);
    assert_string_equal(list, "0-1, 3, 5, 7, 9, 11, 13, 15, 17, 19 and 15 more of 40");
}

TEST(a_wrapper_that_called_exec_on_another_host_leaves_the_run_complete)
{
    struct run_process *wrapper = add_process(1, 0, 0);
    struct row whole = make_row(0, WHOLE_ROW_NAME, 4, 4, 0, 1);
    struct warnings warnings = { 0 };

    whole.kind = ROW_WHOLE;
    wrapper->state = PROCESS_RUNNING;
    put(wrapper, whole);
    put(add_process(2, 0, 0), make_row(0, "a", 8, 8, 1, 1));
    run_keep_only_regions_if_any(&run);
    assert_true(run_assess(&run, &(struct run_ending){ .passes = 1 }, &warnings));
    wrapper->info.has_ledger_file = true;
    assert_false(run_assess(&run, &(struct run_ending){ .passes = 1 }, &warnings));
    warnings_free(&warnings);
}

#define MODEL_TEST(name) cmocka_unit_test_teardown(name, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MODEL_TEST(counts_add_and_the_slowest_thread_gives_the_time),
        MODEL_TEST(each_mode_splits_and_labels_its_points),
        MODEL_TEST(a_repeated_row_replaces_the_earlier_one),
        MODEL_TEST(time_is_the_longest_chain_of_threads_in_turn),
        MODEL_TEST(busy_cores_are_counted_at_one_moment_on_one_host),
        MODEL_TEST(a_replaced_openmp_thread_keeps_its_number_and_a_rival_gets_another),
        MODEL_TEST(uncounted_time_makes_counts_partial_and_then_missing),
        MODEL_TEST(a_process_that_only_times_does_not_dilute_the_counts_of_another),
        MODEL_TEST(unpriced_instructions_and_overhead_are_flagged),
        MODEL_TEST(a_native_pass_supplies_the_times),
        MODEL_TEST(regions_merge_alike_whatever_their_number_and_order),
        MODEL_TEST(missing_ranks_are_named_in_ranges_and_a_long_list_is_cut),
        MODEL_TEST(a_wrapper_that_called_exec_on_another_host_leaves_the_run_complete),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
