/* What a site's observation takes from a window. */
#include <string.h>

#include "common/base/clock.h"
#include "preload/ledger/writer.h"
#include "preload/observer/watch.h"
#include "test/unit/unit.h"

#define INSTRUCTIONS 1000000.0

uint64_t observer_cache_bytes[PRIVATE_LEVELS + 1] = { 32 << 10, 1 << 20, 32 << 20 };

/* The watch is on its own, with no ledger to publish to. */
struct observation *ledger_observation_of(UNUSED struct ledger_row *row)
{
    return NULL;
}

struct ledger_row *rows_find_at_site(UNUSED struct row_table *rows, UNUSED site_id site)
{
    return NULL;
}

static struct ledger_row row;
static struct watch watch;
static struct culprit culprits[CULPRIT_COUNT];

static int start_afresh(UNUSED void **state)
{
    memset(&row, 0, sizeof(row));
    memset(culprits, 0, sizeof(culprits));
    watch = (struct watch){ .row = &row };
    return 0;
}

/* The site runs at one instruction a nanosecond. */
static void run_for(uint64_t milliseconds)
{
    row.totals.time_ns += milliseconds * NS_PER_MS;
    row.operations[CLASS_INSTRUCTION] += milliseconds * NS_PER_MS;
}

static struct observation after_window_of(enum warmth warmth, float new_lines,
                                          enum miss_pattern pattern)
{
    struct sighting *sighting = &watch.sighting;

    watch_begin_sighting(&watch, watch.window + 1);
    sighting->instructions = sighting->flow_instructions = INSTRUCTIONS;
    sighting->traffic_instructions[warmth] = INSTRUCTIONS;
    sighting->traffic[warmth][OBSERVED_UNPLACED] = new_lines;
    sighting->traffic[warmth][OBSERVED_MISSES + PRIVATE_LEVELS * pattern + 1] = new_lines;
    watch_end_sighting(&watch, culprits);
    return watch.newest;
}

static struct observation after_window(enum warmth warmth, float new_lines)
{
    return after_window_of(warmth, new_lines, MISS_SEQUENTIAL);
}

TEST(new_lines_in_a_window_that_ended_early_are_no_evidence_of_misses)
{
    struct observation observation = after_window(WARMTH_NONE, 20000);

    assert_false(observation_knows(&observation, GROUP_TRAFFIC));
}

TEST(they_are_once_the_window_has_seen_as_much_as_l2_holds)
{
    struct observation observation = after_window(WARMTH_PRIVATE, 20000);

    assert_true(observation_knows(&observation, GROUP_TRAFFIC));
    assert_true(fabs(observation.values[OBSERVED_UNPLACED] - 20000 / INSTRUCTIONS) < 1e-6);
}

TEST(a_window_that_ended_early_can_show_that_there_are_next_to_no_misses)
{
    struct observation observation = after_window(WARMTH_NONE, 16);

    assert_true(observation_knows(&observation, GROUP_TRAFFIC));
}

TEST(jumps_about_in_far_more_memory_than_l2_holds_are_misses_even_then)
{
    culprits[CULPRIT_IRREGULAR].span = 2 << 20;
    after_window_of(WARMTH_NONE, 20000, MISS_IRREGULAR);
    assert_false(observation_knows(&watch.newest, GROUP_TRAFFIC));
    culprits[CULPRIT_IRREGULAR].span = 64 << 20;
    after_window_of(WARMTH_NONE, 20000, MISS_SEQUENTIAL);
    assert_false(observation_knows(&watch.newest, GROUP_TRAFFIC));
    after_window_of(WARMTH_NONE, 20000, MISS_IRREGULAR);
    assert_true(observation_knows(&watch.newest, GROUP_TRAFFIC));
}

TEST(a_first_look_is_urgent_only_for_a_fiftieth_of_the_time)
{
    run_for(10);
    assert_int_equal(watch_urgency(&watch, 500 * NS_PER_MS), URGENCY_FIRST);
    assert_int_equal(watch_urgency(&watch, 600 * NS_PER_MS), URGENCY_MINOR);
    assert_int_equal(watch_urgency(&watch, 5000 * NS_PER_MS), URGENCY_NONE);
}

TEST(a_site_that_two_windows_have_failed_to_see_is_no_longer_urgent)
{
    for (int look = 0; look < 2; look++) {
        run_for(10);
        assert_int_equal(watch_urgency(&watch, row.totals.time_ns), URGENCY_FIRST);
        after_window(WARMTH_NONE, 20000);
    }
    run_for(20);
    assert_int_equal(watch_urgency(&watch, row.totals.time_ns), URGENCY_MINOR);
}

TEST(a_site_whose_last_cache_is_out_of_reach_gets_one_closer_look)
{
    run_for(10);
    after_window(WARMTH_PRIVATE, 20000);
    run_for(40);
    assert_int_equal(watch_urgency(&watch, row.totals.time_ns), URGENCY_CLOSER);
    after_window(WARMTH_PRIVATE, 20000);
    run_for(300);
    assert_int_equal(watch_urgency(&watch, row.totals.time_ns), URGENCY_REPEAT);
}

#define WATCH_TEST(name) cmocka_unit_test_setup(name, start_afresh)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WATCH_TEST(new_lines_in_a_window_that_ended_early_are_no_evidence_of_misses),
        WATCH_TEST(they_are_once_the_window_has_seen_as_much_as_l2_holds),
        WATCH_TEST(a_window_that_ended_early_can_show_that_there_are_next_to_no_misses),
        WATCH_TEST(jumps_about_in_far_more_memory_than_l2_holds_are_misses_even_then),
        WATCH_TEST(a_first_look_is_urgent_only_for_a_fiftieth_of_the_time),
        WATCH_TEST(a_site_that_two_windows_have_failed_to_see_is_no_longer_urgent),
        WATCH_TEST(a_site_whose_last_cache_is_out_of_reach_gets_one_closer_look),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
